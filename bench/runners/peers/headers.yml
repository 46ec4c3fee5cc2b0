# ONNX Runtime's wheel has its library but no headers. Its C interface is backward compatible, so
# this older release's headers drive the newer library of bench/requirements.txt.
name: onnxruntime-headers
channels:
  - conda-forge
dependencies:
  - onnxruntime-cpp=1.24.2=*cpu
