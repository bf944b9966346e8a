#pragma once

#include <string>
#include <string_view>

#include "present/html/page.h"
#include "present/html/query.h"
#include "regatta/v1/access.pb.h"
#include "server/store/database/database.h"

namespace regatta {

struct PageRequest {
  store::Database& database;
  const v1::Credential& viewer;
  std::string subject;  // What follows a path that ends in a slash: a job, a run or a finding.
  Query query;
};

struct Page {
  std::string_view path;
  const char* name;  // That of the function in present/html/site/ that draws it.
  void (*fill)(const PageRequest&, PageData&);
  bool may_take_long = false;
};

// Null if there is none.
const Page* FindPage(std::string_view path);

std::string SubjectOf(const Page& page, std::string_view path);

}  // namespace regatta
