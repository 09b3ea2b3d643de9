// The libFuzzer target of the loader; fuzz.sh builds and runs it.
#include <cstdint>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string>
#include <tuple>

#include "specimens.hpp"

namespace {

namespace vq = protovq;

/// What loads must also work. A sample may still be refused, for example if the model scales it out of range.
template <class Scalar, class T>
void use(T object) {
  if constexpr (requires { object.state(); }) {
    const auto model = object.model();
    if constexpr (T::supervised) {
      object.learn(model.prototypes(), model.prototype_labels());
    } else {
      object.learn(model.prototypes());
    }
  } else if constexpr (requires { object.classes(); }) {
    std::ignore = object.predict(object.prototypes(), 1);
  } else if constexpr (requires { object.prototypes(); }) {
    std::ignore = object.assign(object.prototypes(), 1);
  } else if (object.cost() < 1e6) {
    object.encode(vq::Matrix<Scalar>::Zero(1, object.inputs()));
  }
}

template <class Scalar, class T>
void try_to_load(const std::string& file) {
  std::istringstream in(file);
  try {
    const T object = vq::load<T>(in);
    const std::string saved = vq::detail::to_bytes(object);
    std::istringstream again(saved);
    if (vq::detail::to_bytes(vq::load<T>(again)) != saved) std::abort();
    try {
      use<Scalar>(object);
    } catch (const std::invalid_argument&) {
      return;
    }
  } catch (const vq::LoadError&) {  // any other exception is a finding
    return;
  }
}

using Loaders = std::map<std::string, void (*)(const std::string&)>;

template <class Scalar>
void add_loaders(Loaders& loaders) {
  specimens::for_each<Scalar>([&]<class T>(const std::string& /*name*/, const T& /*object*/) {
    loaders[vq::Codec<T>::name()] = try_to_load<Scalar, T>;
  });
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Loaders loaders = [] {
    Loaders all;
    add_loaders<float>(all);
    add_loaders<double>(all);
    return all;
  }();
  const std::string file(data, data + size);
  loaders.begin()->second(file);

  // Mutations hardly ever keep a checksum, so the content is tried again in a sound frame, as the type that it names.
  constexpr std::size_t header = 24;
  constexpr std::size_t checksum = 4;
  if (size < header + checksum) return 0;
  const std::string payload = file.substr(header, size - header - checksum);
  const std::string name = payload.size() < 8 ? "" : payload.substr(8, static_cast<unsigned char>(payload[0]));
  const auto named = loaders.find(name);
  (named == loaders.end() ? loaders.begin() : named)->second(vq::detail::frame(payload));
  return 0;
}
