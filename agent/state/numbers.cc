#include "state/numbers.h"

#include <numeric>

#include "state/message.h"

namespace throttlewatch::columns {
namespace {

constexpr Tag kValuesTag = 1;
constexpr Tag kDifferencesTag = 2;  // in place of the values
constexpr Tag kDivisorTag = 3;      // absent if it is 1

// Codes each number as its difference from the last one that was not zero. A zero usually means
// "none" and lies far from its neighbours, so it keeps the code 0 and the other codes are one
// higher. Numbers must be at most kLargest, so that a difference fits an int64_t.
class Differences {
 public:
  static constexpr uint64_t kLargest = INT64_MAX;

  uint64_t Encode(uint64_t number) {
    if (number == 0) return 0;
    const uint64_t difference = number - std::exchange(previous_, number);
    return protozero::encode_zigzag64(static_cast<int64_t>(difference)) + 1;
  }

  uint64_t Decode(uint64_t code) {
    if (code == 0) return 0;
    previous_ += static_cast<uint64_t>(protozero::decode_zigzag64(code - 1));
    return previous_;
  }

 private:
  uint64_t previous_ = 0;
};

// It is 0 if all the numbers are.
uint64_t CommonDivisor(const Numbers& numbers) {
  uint64_t divisor = 0;
  for (const uint64_t number : numbers) {
    if (number == 0) continue;
    if (divisor == 0 || number % divisor != 0) divisor = std::gcd(divisor, number);
    if (divisor == 1) break;
  }
  return divisor;
}

// It compares bits and not whole bytes, because compression saves the unused bits of a byte too.
bool DifferencesAreShorter(const Numbers& numbers) {
  Differences differences;
  uint64_t value_bits = 0;
  uint64_t difference_bits = 0;
  for (const uint64_t number : numbers) {
    if (number > Differences::kLargest) return false;
    value_bits += std::bit_width(number);
    difference_bits += std::bit_width(differences.Encode(number));
  }
  return difference_bits < value_bits;
}

std::string PackVarints(const Numbers& numbers) {
  std::string bytes;
  bytes.reserve(numbers.size());
  for (const uint64_t number : numbers) protozero::add_varint_to_buffer(&bytes, number);
  return bytes;
}

Numbers UnpackVarints(std::string_view bytes) {
  Numbers numbers;
  const char* const end = bytes.data() + bytes.size();
  for (const char* at = bytes.data(); at != end;) {
    numbers.push_back(protozero::decode_varint(&at, end));
  }
  return numbers;
}

}  // namespace

std::string WriteNumbers(Numbers numbers) {
  std::string column;
  const uint64_t divisor = CommonDivisor(numbers);
  if (divisor == 0) return column;
  if (divisor > 1) {
    AddNumber(column, kDivisorTag, divisor);
    for (uint64_t& number : numbers) number /= divisor;
  }
  const bool as_differences = DifferencesAreShorter(numbers);
  if (as_differences) {
    Differences differences;
    for (uint64_t& number : numbers) number = differences.Encode(number);
  }
  AddBytes(column, as_differences ? kDifferencesTag : kValuesTag, PackVarints(numbers));
  return column;
}

Numbers ReadAllNumbers(std::string_view column) {
  if (column.empty()) return {};
  const std::optional<std::string_view> codes = FindBytes(column, kDifferencesTag);
  Numbers numbers = UnpackVarints(codes ? *codes : RequiredBytes(column, kValuesTag));
  if (codes) {
    Differences differences;
    for (uint64_t& number : numbers) number = differences.Decode(number);
  }
  if (const std::optional<uint64_t> divisor = FindNumber(column, kDivisorTag)) {
    RequireIntact(*divisor > 0, "a number is out of range");
    const uint64_t largest = UINT64_MAX / *divisor;
    for (uint64_t& number : numbers) {
      RequireIntact(number <= largest, "a number is out of range");
      number *= *divisor;
    }
  }
  return numbers;
}

Numbers ReadNumbers(std::string_view column, size_t count) {
  Numbers numbers = column.empty() ? Numbers(count) : ReadAllNumbers(column);
  RequireIntact(numbers.size() == count, "a column has the wrong number of values");
  return numbers;
}

}  // namespace throttlewatch::columns
