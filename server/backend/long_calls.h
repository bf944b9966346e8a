#pragma once

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace regatta {

// Threads for the calls that may take seconds, so that they never delay the others. Each credential has one
// such call running at a time, so that one caller cannot take all the threads either.
class LongCalls {
 public:
  void Post(std::int64_t credential, std::function<void()> call) {
    const std::scoped_lock lock(mutex_);
    boost::asio::post(queues_.try_emplace(credential, threads_.get_executor()).first->second,
                      std::move(call));
  }

  void Join() { threads_.join(); }

 private:
  boost::asio::thread_pool threads_{2};
  std::mutex mutex_;
  std::map<std::int64_t, boost::asio::strand<boost::asio::thread_pool::executor_type>> queues_;
};

}  // namespace regatta
