#pragma once

#include <google/protobuf/map.h>

#include <span>
#include <string>
#include <string_view>

#include "regatta/v1/job.pb.h"

namespace regatta {

using Tags = google::protobuf::Map<std::string, std::string>;

// Stands for the caller's newest job, wherever a job's name may.
inline constexpr const char* kLastJob = "last";

// The tags that an upload from a git checkout gets. `dirty` is `true` or `false`.
inline constexpr const char* kCommitTag = "commit";
inline constexpr const char* kBranchTag = "branch";
inline constexpr const char* kDirtyTag = "dirty";

// Whether the text would be taken for a job's number, or for a mistyped one.
bool LooksLikeNumber(std::string_view text);

// Throws unless the name, the note and the tags are well formed and within their limits. Whether the name is
// free is for the store to say.
void CheckAnnotations(const v1::Annotations& annotations);
void CheckTags(const Tags& tags);

// Reads KEY=VALUE pairs, and puts the keys in lower case. An empty value is refused unless `may_be_empty`,
// since it most likely comes from an unset variable.
Tags ParseTags(std::span<const std::string> pairs, bool may_be_empty = false);

// Whether the tag stands for every commit that starts with its value.
bool IsShortCommit(std::string_view key, std::string_view value);

// Whether `tags` has each of `wanted`.
bool HasTags(const Tags& tags, const Tags& wanted);

// "branch=main commit=1a2b3c4d5e", by key. It shortens the commit, and leaves out `dirty=false`.
std::string FormatTags(const Tags& tags);

}  // namespace regatta
