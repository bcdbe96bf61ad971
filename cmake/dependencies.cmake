find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)

# Header-only use, so that the program does not ask a host for these libraries.
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(CEREAL_INCLUDE_DIR cereal/cereal.hpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
find_path(UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE
  ${SPDLOG_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${CEREAL_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR}
  ${UTF8_INCLUDE_DIR} ${MUSTACHE_INCLUDE_DIR})
target_compile_definitions(header_libraries INTERFACE SPDLOG_FMT_EXTERNAL)
target_link_libraries(header_libraries INTERFACE Boost::headers fmt::fmt-header-only Threads::Threads)

# libsystemd is loaded only if a journal is to be read, so only its header is needed.
find_path(SYSTEMD_INCLUDE_DIR systemd/sd-journal.h REQUIRED)
add_library(systemd_headers INTERFACE)
target_include_directories(systemd_headers SYSTEM INTERFACE ${SYSTEMD_INCLUDE_DIR})
target_link_libraries(systemd_headers INTERFACE ${CMAKE_DL_LIBS})

# prometheus-cpp's own CMake package demands civetweb and curl, for parts that are not used here.
find_path(PROMETHEUS_INCLUDE_DIR prometheus/text_serializer.h REQUIRED)
find_library(PROMETHEUS_CORE_LIBRARY prometheus-cpp-core REQUIRED)
add_library(prometheus_core INTERFACE)
target_include_directories(prometheus_core SYSTEM INTERFACE ${PROMETHEUS_INCLUDE_DIR})
target_link_libraries(prometheus_core INTERFACE ${PROMETHEUS_CORE_LIBRARY})

# These two are static where the system has them so, because their shared names differ between
# distributions. RE2 from 2023 on needs Abseil, which pkg-config names.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
find_library(RE2_LIBRARY NAMES libre2.a re2 HINTS ${RE2_LIBRARY_DIRS} REQUIRED)
list(FILTER RE2_LINK_LIBRARIES EXCLUDE REGEX "libre2")
add_library(re2 INTERFACE)
target_include_directories(re2 SYSTEM INTERFACE ${RE2_INCLUDE_DIRS})
target_link_libraries(re2 INTERFACE ${RE2_LIBRARY} ${RE2_LINK_LIBRARIES})

find_path(YAML_CPP_HEADERS yaml-cpp/yaml.h REQUIRED)
find_library(YAML_CPP_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
add_library(yaml_cpp INTERFACE)
target_include_directories(yaml_cpp SYSTEM INTERFACE ${YAML_CPP_HEADERS})
target_link_libraries(yaml_cpp INTERFACE ${YAML_CPP_LIBRARY})

# Static where the system has it so, so that the program does not ask a host for it.
find_path(ZSTD_HEADERS zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
add_library(zstd_library INTERFACE)
target_include_directories(zstd_library SYSTEM INTERFACE ${ZSTD_HEADERS})
target_link_libraries(zstd_library INTERFACE ${ZSTD_LIBRARY})

# Both are static for the same reason.
find_path(PCRE2_HEADERS pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY NAMES libpcre2-8.a pcre2-8 REQUIRED)
add_library(pcre2 INTERFACE)
target_include_directories(pcre2 SYSTEM INTERFACE ${PCRE2_HEADERS})
target_link_libraries(pcre2 INTERFACE ${PCRE2_LIBRARY})

find_path(VECTORSCAN_HEADERS hs.h PATH_SUFFIXES hs REQUIRED)
find_library(VECTORSCAN_LIBRARY NAMES libhs.a hs REQUIRED)
add_library(vectorscan INTERFACE)
target_include_directories(vectorscan SYSTEM INTERFACE ${VECTORSCAN_HEADERS})
target_link_libraries(vectorscan INTERFACE ${VECTORSCAN_LIBRARY})
