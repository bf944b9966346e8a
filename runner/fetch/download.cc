#include "runner/fetch/download.h"

#include <curl/curl.h>
#include <dirent.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <memory>
#include <optional>
#include <thread>

#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;

constexpr int kTries = 5;
constexpr Seconds kFirstPause{0.5};
// Hugging Face counts requests over five minutes.
constexpr Seconds kLongestPause{330};
constexpr long kNotFound = 404;
constexpr long kRequestTimeout = 408;
constexpr long kBadRange = 416;
constexpr long kTooManyRequests = 429;
constexpr long kFirstServerFault = 500;

// One request, which appends to the partial file.
class Transfer {
 public:
  Transfer(const Download& download, const fs::path& part, Events& events)
      : name_(download.file.filename().string()),
        events_(events),
        offset_(fs::exists(part) ? static_cast<curl_off_t>(fs::file_size(part)) : 0) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(part.c_str(), "ab"), std::fclose);
    if (!file) throw Failure("download", "cannot write ", part.string());
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
    set(CURLOPT_URL, download.url.c_str());
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 30L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 300L);
    set(CURLOPT_RESUME_FROM_LARGE, offset_);
    set(CURLOPT_WRITEDATA, file.get());
    set(CURLOPT_HEADERFUNCTION, OnHeader);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, OnProgress);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    if (const char* certificates = std::getenv("CURL_CA_BUNDLE")) set(CURLOPT_CAINFO, certificates);
    if (!download.token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, download.token.c_str());
    }
    result = curl_easy_perform(handle.get());
    if (result == CURLE_OK && std::fflush(file.get()) != 0) result = CURLE_WRITE_ERROR;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle.get(), CURLINFO_SIZE_DOWNLOAD_T, &received_bytes);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &retry_after);
    told_to_wait = Seconds(std::max(retry_after, status == kTooManyRequests ? limit_resets_in_ : 0));
  }

  CURLcode result = CURLE_OK;
  long status = 0;
  std::string sha256;
  curl_off_t received_bytes = 0;
  Seconds told_to_wait{};  // Zero if the server named no time.

 private:
  // Hugging Face gives a large file's SHA-256 with its redirect. A later host's ETag may be some other hash.
  static std::size_t OnHeader(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    constexpr std::size_t kDigits = 64;
    const std::string line = Lower({data, size});
    const std::size_t quote = line.find('"');
    if ((line.starts_with("x-linked-etag:") || line.starts_with("etag:")) && self->sha256.empty() &&
        quote != std::string::npos && line.rfind('"') == quote + kDigits + 1) {
      self->sha256 = line.substr(quote + 1, kDigits);
    }
    // As in `RateLimit: "resolvers";r=0;t=55`.
    if (const std::size_t time = line.find("t=", line.find(';'));
        line.starts_with("ratelimit:") && time != std::string::npos)
      std::from_chars(line.data() + time + 2, line.data() + line.size(), self->limit_resets_in_);
    return size;
  }

  static int OnProgress(Transfer* self, curl_off_t total, curl_off_t received, curl_off_t /*unused*/,
                        curl_off_t /*unused*/) {
    const auto now = std::chrono::steady_clock::now();
    if (total > 0 && now - self->last_progress_ > std::chrono::milliseconds(500)) {
      self->last_progress_ = now;
      const auto whole = static_cast<double>(self->offset_ + total);
      self->events_.Progress("download", static_cast<double>(self->offset_ + received) / whole,
                             Text(self->name_, ", ", (self->offset_ + total) >> 20, " MiB"));
    }
    return 0;
  }

  std::string name_;
  Events& events_;
  curl_off_t offset_;
  curl_off_t limit_resets_in_ = 0;  // Seconds.
  std::chrono::steady_clock::time_point last_progress_;
};

bool CannotResume(const Transfer& transfer) {
  return transfer.status == kBadRange || transfer.result == CURLE_RANGE_ERROR;
}

// How long to wait after a transfer that failed. Absent if another try is of no use.
std::optional<Seconds> PauseAfter(const Transfer& transfer, int tried) {
  const bool refused = transfer.result == CURLE_HTTP_RETURNED_ERROR;
  if (tried == kTries || transfer.told_to_wait > kLongestPause) return std::nullopt;
  if (CannotResume(transfer) || (!refused && transfer.received_bytes > 0)) return Seconds::zero();
  if (refused && transfer.status != kRequestTimeout && transfer.status != kTooManyRequests &&
      transfer.status < kFirstServerFault)
    return std::nullopt;
  return transfer.told_to_wait + (kFirstPause * (1 << (tried - 1)));
}

std::string TroubleOf(const Transfer& transfer) {
  if (transfer.result != CURLE_HTTP_RETURNED_ERROR && transfer.result != CURLE_OK)
    return curl_easy_strerror(transfer.result);
  const std::string answer = Text("the server answered ", transfer.status);
  return transfer.told_to_wait > Seconds::zero()
             ? Text(answer, " and asks for a wait of ", transfer.told_to_wait.count(), " s")
             : answer;
}

// Two runs may want a file at once, as the sides of an A/B run and the ranks of one run do.
std::unique_ptr<DIR, int (*)(DIR*)> LockFolder(const fs::path& folder) {
  fs::create_directories(folder);
  std::unique_ptr<DIR, int (*)(DIR*)> lock(opendir(folder.c_str()), closedir);
  if (!lock || flock(dirfd(lock.get()), LOCK_EX) != 0)
    throw Failure("download", "cannot lock ", folder.string());
  return lock;
}

}  // namespace

bool Fetch(const Download& download, Events& events) {
  const auto lock = LockFolder(download.file.parent_path());
  if (fs::exists(download.file)) return true;
  const fs::path part = download.file.string() + ".part";
  for (int tried = 1;; ++tried) {
    const Transfer transfer(download, part, events);
    if (transfer.result == CURLE_OK && transfer.status != kBadRange) {
      if (download.verify ? download.verify(part)
                          : transfer.sha256.empty() || Sha256(part) == transfer.sha256) {
        fs::rename(part, download.file);
        return true;
      }
      fs::remove(part);
      throw Failure("download", "cannot download ", download.url, ": its checksum is wrong");
    }
    if (transfer.status == kNotFound || CannotResume(transfer) || fs::is_empty(part)) fs::remove(part);
    if (transfer.status == kNotFound) return false;
    const std::optional<Seconds> pause = PauseAfter(transfer, tried);
    if (!pause) {
      const std::string advice = download.explain ? download.explain(transfer.status) : "";
      throw Failure("download", "cannot download ", download.url, ": ", TroubleOf(transfer),
                    advice.empty() ? "" : ". ", advice);
    }
    events.Progress("download", {}, Text(TroubleOf(transfer), "; trying again"));
    std::this_thread::sleep_for(*pause);
  }
}

std::string Sha256(const fs::path& file, bool unzip) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  std::array<char, 65536> buffer{};
  if (unzip) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> zipped(gzopen(file.c_str(), "rb"), gzclose);
    for (int size = 0; (size = gzread(zipped.get(), buffer.data(), buffer.size())) > 0;)
      EVP_DigestUpdate(hash.get(), buffer.data(), size);
  } else {
    for (std::ifstream in(file, std::ios::binary); in.read(buffer.data(), buffer.size()).gcount() > 0;) {
      EVP_DigestUpdate(hash.get(), buffer.data(), in.gcount());
    }
  }
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  std::string hex;
  for (const int byte : digest) hex += Text(std::hex, std::setfill('0'), std::setw(2), byte);
  return hex;
}

}  // namespace regatta::runner
