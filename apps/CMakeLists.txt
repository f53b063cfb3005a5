if(EVACT_CORE_ONLY)
  return()
endif()

add_executable(evact
  evact/command_line.cpp evact/compare.cpp evact/live.cpp evact/main.cpp evact/model_commands.cpp
  evact/options.cpp evact/picture_commands.cpp evact/predict.cpp evact/probe.cpp evact/result_commands.cpp)
target_link_libraries(evact PRIVATE evact_comparison evact_discovery evact_explanation evact_live evact_onnx
                                    CLI11::CLI11 opencv_core)
add_dependencies(evact evact_plugins)
target_compile_definitions(evact PRIVATE EVACT_VERSION="${PROJECT_VERSION}")

add_executable(evact-demo-videos demo_videos/discs.cpp demo_videos/figures.cpp demo_videos/main.cpp)
target_link_libraries(evact-demo-videos PRIVATE evact_video opencv_core opencv_imgproc)

add_executable(evact-load-benchmark load_benchmark/main.cpp)
target_link_libraries(evact-load-benchmark PRIVATE evact_data evact_weights)
