#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <vector>

#include "spec/suite_file.h"

namespace regatta {

// For the files of this folder. Every error begins with "FILE:LINE: ".
class YamlFile {
 public:
  // One key of a mapping, in lower case, with its value.
  struct Field {
    std::string key;
    YAML::Node value;
    std::string origin;
    std::string spelt;  // The key in its own letter case.
  };

  // It must hold one document. Messages call that a `kind`.
  YamlFile(const std::string& text, std::string file, std::string kind);

  const YAML::Node& root() const { return root_; }

  std::vector<Field> Fields(const YAML::Node& node, std::string_view expected);
  std::string Text(const Field& field);
  std::string Origin(const YAML::Node& node) const;

 private:
  std::string file_;
  std::string kind_;
  YAML::Node root_;
  std::size_t bytes_read_ = 0;
};

// From the keys of a suite, which may stand among others.
Suite ReadSuite(YamlFile& file, const std::vector<YamlFile::Field>& fields, const std::string& origin);

}  // namespace regatta
