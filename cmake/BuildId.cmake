# Run with -P: writes OUTPUT, a source file whose build id is a hash of the files named in the file LIST.
file(STRINGS ${LIST} sources)
set(hashes ${SALT})
foreach(source ${sources})
  file(SHA1 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA1 id ${hashes})
string(SUBSTRING ${id} 0 12 id)
file(WRITE ${OUTPUT} "#include \"cruller/version.hpp\"
const char* cruller::version() { return \"${VERSION}\"; }
const char* cruller::build_id() { return \"${id}\"; }
")
