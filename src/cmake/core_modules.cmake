# The core: what builds with LibTorch alone. src/CMakeLists.txt adds the sources that need other libraries.

evact_module(core
  SOURCES error.cpp files.cpp memory.cpp random.cpp tensor.cpp)
target_link_libraries(evact_core PUBLIC magic_enum::magic_enum nlohmann_json::nlohmann_json Threads::Threads)

evact_module(graph USES core
  SOURCES graph.cpp passes.cpp)

evact_module(openset USES core
  SOURCES evidence.cpp)

evact_module(models USES graph openset
  SOURCES debias.cpp initialise.cpp motion.cpp network.cpp pretrained.cpp recipe.cpp resnet.cpp vit.cpp)

evact_module(autograd USES models
  LIBRARIES libtorch
  SOURCES attribution.cpp interpreter.cpp losses.cpp optimiser.cpp runtime.cpp trainer.cpp whitening.cpp)
