#include "recovery/journal/element_map.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <utility>

namespace surefoot::testing {
namespace {

TEST(ElementMap, AgreesWithATypeForEachByte) {
  constexpr std::array types{ElementType{ElementType::real, 4}, ElementType{ElementType::real, 8},
                             ElementType{}};
  std::mt19937 random(7);
  const auto any_range = [&] {
    const std::uint64_t begin = random() % 48;
    return ByteRange{begin, begin + 1 + random() % 16};
  };
  ElementMap map;
  std::array<std::optional<ElementType>, 64> model;
  for (int step = 0; step < 3000; ++step) {
    const ByteRange changed = any_range();
    const ElementType type = types.at(random() % types.size());
    const bool removes = random() % 2 == 0;
    removes ? map.remove(changed) : map.add(changed, type);
    for (std::uint64_t at = changed.begin; at < changed.end; ++at) {
      model[at] = model[at].value_or(type) == type ? type : ElementType();
      if (removes) model[at].reset();
    }

    const ByteRange asked = any_range();
    std::uint64_t next = asked.begin;
    const std::vector<ByteRange> parts = map.split(asked);
    for (const ByteRange part : parts) {
      ASSERT_EQ(part.begin, std::exchange(next, part.end));
      for (std::uint64_t at = part.begin; at < part.end; ++at) {
        ASSERT_EQ(map.of({at, at + 1}), model[at]);
        ASSERT_TRUE(!model[at] || model[at] == map.of(part));
      }
    }
    ASSERT_EQ(next, asked.end);
    ASSERT_TRUE(parts.size() == 1 || map.of(asked) == ElementType());
  }
}

}  // namespace
}  // namespace surefoot::testing
