find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(evact-tests
  support/golden.cpp
  support/support.cpp
  autograd/losses_test.cpp
  autograd/trainer_test.cpp
  cli/commands_test.cpp
  cli/default_test.cpp
  cli/loop_test.cpp
  cli/training_test.cpp
  core/core_test.cpp
  data/dataset_test.cpp
  data/folds_test.cpp
  data/loader_test.cpp
  discovery/cluster_test.cpp
  engine/engine_test.cpp
  engine/vit_test.cpp
  explanation/trace_test.cpp
  head/head_test.cpp
  models/models_test.cpp
  openset/intervals_test.cpp
  openset/metrics_test.cpp
  recognition/config_test.cpp
  recognition/feature_cache_test.cpp
  video/reader_test.cpp
  weights/fetch_test.cpp
  weights/formats_test.cpp)
# Tests may reach a module's private headers, as "module/header.h".
target_include_directories(evact-tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(evact-tests PRIVATE evact_discovery evact_evaluation evact_explanation evact_training
                                          GTest::gmock_main libtorch opencv_core opencv_imgcodecs opencv_imgproc)
target_compile_definitions(evact-tests PRIVATE EVACT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               EVACT_PROGRAM="$<TARGET_FILE:evact>")
# The time goes into the libraries, so optimising the tests would only slow the build.
target_compile_options(evact-tests PRIVATE -O0)
set_source_files_properties(support/golden.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(evact-tests evact)
gtest_discover_tests(evact-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT 900)
