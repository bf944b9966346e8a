#include "rpc/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>

#include "base/digest.h"
#include "base/error.h"

namespace regatta {
namespace {

template <auto Free>
struct Deleter {
  void operator()(auto* pointer) const { Free(pointer); }
};
using Bio = std::unique_ptr<BIO, Deleter<BIO_free>>;
using Certificate = std::unique_ptr<X509, Deleter<X509_free>>;
using Key = std::unique_ptr<EVP_PKEY, Deleter<EVP_PKEY_free>>;

constexpr std::string_view kAuthorityName = "Regatta CA";

void Check(bool done) {
  if (!done) throw Failed("cannot make a certificate: {}", ERR_error_string(ERR_get_error(), nullptr));
}

Bio Reader(std::string_view pem) { return Bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))); }

template <typename Write>
std::string Written(const Write& write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  Check(write(bio.get()) == 1);
  std::string text(BIO_ctrl_pending(bio.get()), '\0');
  BIO_read(bio.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

std::string ToPem(X509* certificate) {
  return Written([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); });
}

Certificate ReadCertificate(std::string_view pem) {
  Certificate certificate(PEM_read_bio_X509(Reader(pem).get(), nullptr, nullptr, nullptr));
  if (!certificate) throw Invalid("that is not a certificate in PEM");
  return certificate;
}

Key ReadKey(std::string_view pem) {
  std::string no_passphrase;  // With no passphrase given, OpenSSL would prompt for one.
  Key key(PEM_read_bio_PrivateKey(Reader(pem).get(), nullptr, nullptr, no_passphrase.data()));
  if (!key) throw Invalid("that is not a private key in PEM without a passphrase");
  return key;
}

// It signs itself if there is no issuer.
KeyPair Issue(std::string_view name, const KeyPair* issuer,
              std::initializer_list<std::pair<int, std::string>> extensions) {
  constexpr int kDaysOfSkew = 30;
  constexpr int kDaysOfLife = 30 * 365;
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Certificate certificate(X509_new());
  const std::unique_ptr<BIGNUM, Deleter<BN_free>> serial(BN_new());
  X509* made = certificate.get();
  Check(key && X509_set_version(made, X509_VERSION_3) == 1 && X509_set_pubkey(made, key.get()) == 1 &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made));
  X509_time_adj_ex(X509_getm_notBefore(made), -kDaysOfSkew, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(made), kDaysOfLife, 0, nullptr);
  Check(X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(name.data()),
                                   static_cast<int>(name.size()), -1, 0) == 1);

  const Certificate above = issuer != nullptr ? ReadCertificate(issuer->certificate) : nullptr;
  X509* signer = above ? above.get() : made;
  Check(X509_set_issuer_name(made, X509_get_subject_name(signer)) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer, made, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, Deleter<X509_EXTENSION_free>> extension(
        X509V3_EXT_nconf_nid(nullptr, &context, kind, value.c_str()));
    Check(extension && X509_add_ext(made, extension.get(), -1) == 1);
  }
  Check(X509_sign(made, issuer != nullptr ? ReadKey(issuer->key).get() : key.get(), EVP_sha256()) > 0);
  return {.certificate = ToPem(made), .key = Written([&](BIO* bio) {
                                        return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0,
                                                                        nullptr, nullptr);
                                      })};
}

}  // namespace

KeyPair MakeAuthority() {
  return Issue(kAuthorityName, nullptr,
               {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                {NID_key_usage, "critical,keyCertSign"},
                {NID_subject_key_identifier, "hash"}});
}

KeyPair MakeServerCertificate(const KeyPair& authority) {
  return Issue(kOwnServerName, &authority,
               {{NID_basic_constraints, "critical,CA:FALSE"},
                {NID_key_usage, "critical,digitalSignature"},
                {NID_ext_key_usage, "serverAuth"},
                {NID_authority_key_identifier, "keyid"},
                {NID_subject_alt_name, fmt::format("DNS:{}", kOwnServerName)}});
}

std::vector<std::string> SplitCertificates(std::string_view pem) {
  std::vector<std::string> certificates;
  const Bio bio = Reader(pem);
  while (const Certificate each{PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr)})
    certificates.push_back(ToPem(each.get()));
  ERR_clear_error();
  return certificates;
}

std::string Fingerprint(std::string_view pem) {
  return Sha256(Written([&](BIO* bio) { return i2d_X509_bio(bio, ReadCertificate(pem).get()); }));
}

bool IsOwnAuthority(std::string_view pem) {
  std::array<char, 64> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(ReadCertificate(pem).get()), NID_commonName, name.data(),
                            name.size());
  return name.data() == kAuthorityName;
}

bool KeyFits(const KeyPair& pair) {
  return X509_check_private_key(ReadCertificate(pair.certificate).get(), ReadKey(pair.key).get()) == 1;
}

}  // namespace regatta
