#pragma once

// How an online learner is stored in the middle of its run: the model, the options and the state.

#include <concepts>
#include <string>

#include <protovq/io/format/model_codecs.hpp>
#include <protovq/learners/kohonen.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/som.hpp>

namespace protovq {

template <>
struct Codec<Schedule::Shape> : detail::EnumCodec<Schedule::Shape::inverse> {};
template <>
struct Codec<Neighbourhood> : detail::EnumCodec<Neighbourhood::bubble> {};
template <>
struct Codec<UnitDistance> : detail::EnumCodec<UnitDistance::euclidean> {};
template <>
struct Codec<MapStart> : detail::EnumCodec<MapStart::random_samples> {};
template <>
struct Codec<LvqRule> : detail::EnumCodec<LvqRule::lvq3> {};

template <>
struct Codec<Schedule> : detail::MemberCodec<Schedule, &Schedule::first, &Schedule::last, &Schedule::shape> {};

template <>
struct Codec<StreamState> : detail::MemberCodec<StreamState, &StreamState::step, &StreamState::memory> {};

template <>
struct Codec<KohonenOptions> {
  static void write(Writer& out, const KohonenOptions& o) {
    out.put(o.prototypes, o.steps, o.learning_rate, o.running_mean, o.seed, o.threads, o.move_starved);
  }

  static KohonenOptions read(Reader& in) {
    KohonenOptions o;
    in.fill(o.prototypes, o.steps, o.learning_rate, o.running_mean, o.seed, o.threads);
    if (in.version() >= 3) in.fill(o.move_starved);
    return o;
  }
};

template <>
struct Codec<SomOptions> {
  static void write(Writer& out, const SomOptions& o) {
    out.put(o.steps, o.learning_rate, o.radius, o.neighbourhood, o.distance, o.start, o.seed, o.threads, o.metric);
  }

  static SomOptions read(Reader& in) {
    SomOptions o;
    in.fill(o.steps, o.learning_rate, o.radius, o.neighbourhood, o.distance, o.start, o.seed, o.threads);
    o.metric = detail::read_metric(in);
    return o;
  }
};

template <>
struct Codec<Lvq1Options> : detail::MemberCodec<Lvq1Options, &Lvq1Options::prototypes, &Lvq1Options::steps,
                                                &Lvq1Options::learning_rate, &Lvq1Options::rule, &Lvq1Options::window,
                                                &Lvq1Options::epsilon, &Lvq1Options::seed, &Lvq1Options::threads> {};

namespace detail {

template <OnlineLearner Learner, Storable Options>
struct StreamCodec {
  static void write(Writer& out, const Stream<Learner>& stream) {
    out.put(stream.model(), stream.learner().options(), stream.state());
  }

  static Stream<Learner> read(Reader& in) {
    const auto model = in.get<typename Learner::Model>();
    const auto options = in.get<Options>();
    if constexpr (std::constructible_from<Learner, Options>) {
      return {Learner(options), model, in.get<StreamState>()};
    } else {
      return {Learner(model.topology(), options), model, in.get<StreamState>()};
    }
  }
};

}  // namespace detail

template <Real Scalar>
struct Codec<Stream<Kohonen<Scalar>>> : detail::StreamCodec<Kohonen<Scalar>, KohonenOptions> {
  static std::string name() { return detail::name_with<Scalar>("KohonenStream"); }
};

template <Real Scalar>
struct Codec<Stream<Som<Scalar>>> : detail::StreamCodec<Som<Scalar>, SomOptions> {
  static std::string name() { return detail::name_with<Scalar>("SomStream"); }
};

template <Real Scalar>
struct Codec<Stream<Lvq1<Scalar>>> : detail::StreamCodec<Lvq1<Scalar>, Lvq1Options> {
  static std::string name() { return detail::name_with<Scalar>("LvqStream"); }
};

}  // namespace protovq
