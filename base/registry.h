#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace regatta {

// Lets a file add an entry, such as a command or a format, to a list that no other file spells out:
//
//   const Registration<Format> kKeras({.name = "keras", .order = 10, …});
//
// Entries are kept sorted by their field `order`. Nothing refers to such a file, so a linker would leave it
// out of a static library: its folder must be added with regatta_registered_sources in CMake.
template <typename Entry>
class Registration {
 public:
  explicit Registration(const Entry& entry) noexcept {
    Entries().insert(std::ranges::upper_bound(Entries(), entry.order, {}, &Entry::order), entry);
  }

  // Complete once `main` has started.
  static std::span<const Entry> All() { return Entries(); }

 private:
  static std::vector<Entry>& Entries() {
    static std::vector<Entry> entries;
    return entries;
  }
};

}  // namespace regatta
