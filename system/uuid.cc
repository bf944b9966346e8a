#include "system/uuid.h"

#include <boost/uuid/basic_random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <random>

namespace regatta {

std::string RandomUuid() { return to_string(boost::uuids::basic_random_generator<std::random_device>()()); }

}  // namespace regatta
