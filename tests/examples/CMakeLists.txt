# tenon_example_test(NAME OUTPUT ARGUMENT...) passes if the example prints exactly OUTPUT.
function(tenon_example_test name output)
  add_test(NAME examples/${name} COMMAND example_${name} ${ARGN})
  string(REGEX REPLACE "[.()]" "[\\0]" pattern "${output}")
  set_tests_properties(examples/${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${pattern}$")
endfunction()

# From the closed formula in double precision, with Python's math.erf.
tenon_example_test(option_prices [[
one option: 10.45
at 100: 13.50 10.45 11.46
at 105: 17.88 13.86 14.44
]])

# From ONNX Runtime, on the same model and inputs.
tenon_example_test(classify [[
batch of 2: class 6 (0.096) class 2 (0.145)
batch of 3: class 10 (0.095) class 2 (0.125) class 2 (0.143)
]] ${PROJECT_SOURCE_DIR}/examples/models/demo.onnxtxt)

# From the potential and its derivative in closed form.
tenon_example_test(forces [[
energy -2.8518, force on the first atom 2.2117 2.2117 2.2400
relaxed energy -6.0000
]])

# The parameters that the samples were made with.
tenon_example_test(fit [[
amplitude 2.000
decay 0.500
frequency 1.500
]])

# From the formula with tanh in double precision, with Python's math.
tenon_example_test(rewrite [[
a GELU of 8 nodes
a GELU of 8 nodes
approximate-gelu: 2
multiply-by-one: 1
y = 1.7808
]])

# From the recurrence in double precision, with Python's math.
tenon_example_test(audio_callback [[
block 0 ends at 0.6203 -0.3477
block 1 ends at 0.7281 -0.4320
block 2 ends at 0.7528 -0.4539
block 3 ends at 0.6203 -0.3477
]])

# From the same formula in double precision, with Python's math.
tenon_example_test(embedding_worker [[
 1.000 a joint of wood
 0.953 a wooden joint
-0.022 1234
 0.709 the tenon fits the mortise, and glue holds the two together
]])

tenon_example_test(custom_operator [[
as written: 21 51, by llvm host llvm
rewritten: 21 51, by llvm
]])

# As for classify.
tenon_example_test(exported "class 6: 0.096\n")
tenon_example_test(from_c "class 6: 0.096\n" ${PROJECT_SOURCE_DIR}/examples/models/demo.onnxtxt)
