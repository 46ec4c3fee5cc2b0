# Runs PROGRAM, which is tenon-plan-bench, on good files and bad, in the current folder.

# check(CONTENT STATUS PATTERN ARGUMENT...) plans CONTENT, and matches all that is printed.
function(check content expected_status pattern)
  file(WRITE in.csv "${content}")
  execute_process(COMMAND ${PROGRAM} in.csv --output out.csv ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE printed ERROR_VARIABLE printed)
  if(NOT status EQUAL expected_status OR NOT printed MATCHES "${pattern}")
    message(SEND_ERROR "expected ${expected_status} and '${pattern}', but got ${status}: ${printed}")
  endif()
endfunction()

function(check_written expected)
  file(READ out.csv written)
  if(NOT written STREQUAL expected)
    message(SEND_ERROR "expected\n${expected}but got\n${written}")
  endif()
endfunction()

set(header "id,lower,upper,size\n")
string(ASCII 239 187 191 byte_order_mark)

check("${byte_order_mark}id,lower,upper,size\r\na,0,2,5\r\n\r\n\"b,c\",1,9000000000,3\r\n"
  0 "2 buffers in 8 bytes, 0.00% above")
check_written("id,lower,upper,size,offset\na,0,2,5,0\n\"b,c\",1,9000000000,3,5\n")
check("size,offset,id,lower,upper,alignment\n5,7,a,0,2,1\n3,7,b,1,3,4" 0 "in 12 bytes")
check_written("size,id,lower,upper,alignment,offset\n5,a,0,2,1,0\n3,b,1,3,4,8\n")
check("${header}" 0 "0 buffers in 0 bytes" --seconds 0)

check("" 2 "in.csv is empty")
check("id,lower,size\n" 2 "line 1: the header needs one column 'upper'")
check("${header}a,0,1\n" 2 "line 2: there are 3 fields")
check("${header}a,0,1,-4\n" 2 "line 2: size must be a whole number")
check("${header}a,0,1.5,4\n" 2 "line 2: upper must be a whole number")
check("${header}a,2,1,4\n" 2 "line 2: lower, 2, is above upper, 1")
check("${header}a,0,1,9223372036854775807\nb,0,1,1\n" 2 "2\\^63 bytes")
check("${header}" 2 "--seconds needs a number" --seconds soon)
check("${header}" 2 "'--fast' is not expected" --fast)
check("${header}" 2 "cannot write" --output missing/out.csv)
