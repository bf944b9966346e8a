#pragma once

#include <map>
#include <type_traits>
#include <vector>

namespace regatta {

// Splits items by key, keeping the order in which the keys first appear.
template <typename Item, typename KeyOf>
std::vector<std::vector<Item>> Partition(const std::vector<Item>& items, KeyOf key_of) {
  std::map<std::invoke_result_t<KeyOf, Item>, std::size_t> places;
  std::vector<std::vector<Item>> parts;
  for (const Item& item : items) {
    const auto [place, is_new] = places.try_emplace(key_of(item), parts.size());
    if (is_new) parts.emplace_back();
    parts[place->second].push_back(item);
  }
  return parts;
}

}  // namespace regatta
