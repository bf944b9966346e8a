#include "system/temporary_file.h"

#include <fcntl.h>

#include "system/files.h"
#include "system/uuid.h"

namespace regatta {

TemporaryFile::TemporaryFile(std::string_view ending)
    : path_(std::filesystem::temp_directory_path() / fmt::format("regatta-{}{}", RandomUuid(), ending)),
      file_(Open(path_, O_WRONLY | O_CREAT | O_EXCL)) {}

TemporaryFile::~TemporaryFile() { unlink(path_.c_str()); }

}  // namespace regatta
