#include "runner/devices/blas.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

#ifdef RTLD_DEEPBIND
// Without this flag, a library's cblas_sgemm would call the sgemm_ of the library that PyTorch has loaded,
// and the wrong one would be timed.
constexpr int kOwnSymbolsFirst = RTLD_DEEPBIND;
#else
constexpr int kOwnSymbolsFirst = 0;
#endif

std::map<std::string, std::vector<std::string>> FilesByName() {
  return {{"accelerate", {"/System/Library/Frameworks/Accelerate.framework/Accelerate"}},
          {"blis", {"libblis.so.4", "libblis-mt.so", "libblis.so", "libblis.dylib"}},
          {"mkl", {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so"}},
          {"openblas", {"libopenblas.so.0", "libopenblas.0.dylib"}}};
}

void* Load(const std::string& library) {
  const auto open = [](const std::string& file) {
    return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | kOwnSymbolsFirst);
  };
  if (library.find('/') != std::string::npos) {
    if (void* handle = open(library)) return handle;
    throw Failure(kBadInput, "cannot load the library ", dlerror());
  }
  const auto known = FilesByName();
  if (!known.contains(library))
    throw Failure(kBadInput,
                  "blas takes torch, accelerate, blis, mkl, openblas or a path with a slash, not '", library,
                  "'");
  for (const std::string& file : known.at(library)) {
    if (void* handle = open(file)) return handle;
  }
  throw Failure(kUnsupported, "this machine's loader does not find ", library,
                "; give the library's path instead");
}

struct MklVersion {
  int major, minor, update;
  const char *status, *build, *processor, *platform;
  std::array<void*, 4> room_to_grow;
};

template <typename Real>
void CallGemm(void* gemm, const at::Tensor& a, const at::Tensor& b, const at::Tensor& product) {
  constexpr int kRowMajor = 101;
  constexpr int kNotTransposed = 111;
  using Gemm = void(int, int, int, int, int, int, Real, const Real*, int, const Real*, int, Real, Real*, int);
  const auto n = static_cast<int>(a.size(0));
  reinterpret_cast<Gemm*>(gemm)(kRowMajor, kNotTransposed, kNotTransposed, n, n, n, 1, a.data_ptr<Real>(), n,
                                b.data_ptr<Real>(), n, 0, product.data_ptr<Real>(), n);
}

}  // namespace

template <typename Function>
Function* Blas::Find(const char* name) const {
  return reinterpret_cast<Function*>(dlsym(handle_, name));
}

std::vector<std::string> Blas::Names() {
  std::vector<std::string> names;
  for (const auto& known : FilesByName()) names.push_back(known.first);
  return names;
}

Blas::Blas() : handle_(RTLD_DEFAULT) {}

Blas::Blas(const std::string& library)
    : handle_(Load(library)), sgemm_(dlsym(handle_, "cblas_sgemm")), dgemm_(dlsym(handle_, "cblas_dgemm")) {
  if (sgemm_ == nullptr || dgemm_ == nullptr)
    throw Failure(kBadInput, library, " has no cblas_sgemm and cblas_dgemm");
}

std::string Blas::Name() const {
  if (auto* config = Find<char*()>("openblas_get_config")) {
    std::string name;
    std::string version;
    std::istringstream(config()) >> name >> version;
    return Text(name, " ", version);
  }
  if (auto* version = Find<char*()>("bli_info_get_version_str")) return Text("BLIS ", version());
  if (auto* get_version = Find<void(MklVersion*)>("MKL_Get_Version")) {
    MklVersion version{};
    get_version(&version);
    return Text("MKL ", version.major, ".", version.update);
  }
  Dl_info file{};
  if (dladdr(sgemm_ != nullptr ? sgemm_ : dlsym(handle_, "sgemm_"), &file) == 0) return "";
  const std::string path = file.dli_fname;
  return path.find("Accelerate") != std::string::npos ? "Accelerate"
                                                      : std::filesystem::path(path).filename().string();
}

std::string Blas::MklKernel() const {
  // PyTorch's wheels have MKL inside them, and may export only the second.
  for (const char* name : {"MKL_Get_Version", "mkl_serv_get_version"}) {
    MklVersion version{};
    if (auto* get_version = Find<void(MklVersion*)>(name)) get_version(&version);
    if (version.processor != nullptr) return version.processor;
  }
  return "";
}

std::string Blas::Kernel() const {
  if (auto* kernel = Find<char*()>("openblas_get_corename")) return kernel();
  auto* architecture = Find<int()>("bli_arch_query_id");
  auto* spell = Find<char*(int)>("bli_arch_string");
  return architecture != nullptr && spell != nullptr ? spell(architecture()) : MklKernel();
}

void Blas::SetThreads(int threads) const {
  // BLIS's own setter holds for one thread, and Accelerate has none.
  for (const char* name : {"BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"})
    setenv(name, std::to_string(threads).c_str(), /*overwrite=*/1);
  for (const char* name : {"openblas_set_num_threads", "MKL_Set_Num_Threads"}) {
    if (auto* set_threads = Find<void(int)>(name)) set_threads(threads);
  }
}

bool Blas::FollowsOpenMp() const {
  constexpr int kOpenMp = 2;
  auto* threading = Find<int()>("openblas_get_parallel");
  return threading != nullptr && threading() == kOpenMp;
}

void Blas::Multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& product) const {
  if (a.scalar_type() == at::kFloat) {
    CallGemm<float>(sgemm_, a, b, product);
  } else {
    CallGemm<double>(dgemm_, a, b, product);
  }
}

}  // namespace regatta::runner
