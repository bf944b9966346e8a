#pragma once

#include <gmock/gmock.h>

#include <exception>

// Expects the statement to throw with a message that contains the text.
#define EXPECT_REFUSED(statement, text) \
  EXPECT_THAT([&] { statement; }, testing::ThrowsMessage<std::exception>(testing::HasSubstr(text)))
