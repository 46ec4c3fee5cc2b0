# For the test that shares a process with ONNX Runtime. The benchmark takes its headers from here
# too, since the wheel has none. Its C interface is backward compatible, so they drive the newer
# library of bench/requirements.txt.
name: onnxruntime
channels:
  - conda-forge
dependencies:
  - onnxruntime-cpp=1.24.2=*cpu
