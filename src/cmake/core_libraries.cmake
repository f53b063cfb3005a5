# Finds all that the core needs. None of it is downloaded.

set(EVACT_SUPPLIED "" CACHE PATH "A folder with nlohmann/, magic_enum/ or googletest/, used before installed ones")

# Makes the target PACKAGE::PACKAGE for a header-only library.
function(evact_find_headers package folder)
  if(EVACT_SUPPLIED AND EXISTS ${EVACT_SUPPLIED}/${folder})
    add_library(${package}::${package} INTERFACE IMPORTED)
    target_include_directories(${package}::${package} INTERFACE ${EVACT_SUPPLIED})
  else()
    find_package(${package} ${ARGN} REQUIRED)
  endif()
endfunction()

evact_find_headers(magic_enum magic_enum)
evact_find_headers(nlohmann_json nlohmann 3.11)
find_package(Threads REQUIRED)

# TorchConfig.cmake looks for MKL's headers and Protobuf, which the ATen interface does not need.
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(C10_LIBRARY c10 REQUIRED)
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE_DIR})
target_link_libraries(libtorch INTERFACE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})
# These make umbrella headers an error, which takes a third off the compile time.
target_compile_definitions(libtorch INTERFACE AT_PER_OPERATOR_HEADERS TORCH_ASSERT_ONLY_METHOD_OPERATORS)
