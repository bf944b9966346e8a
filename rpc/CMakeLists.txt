# How Regatta's programs reach and recognise each other.
add_library(regatta_rpc STATIC address.cc certificates.cc connection.cc endpoint.cc no_proxy.cc status.cc)
regatta_unity_build(regatta_rpc 1)
target_link_libraries(regatta_rpc PUBLIC regatta_core regatta_services regatta_system PRIVATE OpenSSL::Crypto)
