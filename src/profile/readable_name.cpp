#include <cctype>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>

#include "profile/trace.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::size_t longest_name = 160;

bool is_in_identifier(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// A demangled name without what stands in ( ) or { }: parameters, casts and lambdas.
std::string without_groups(std::string const& name) {
  std::string kept;
  int depth = 0;
  for (char const letter : name) {
    depth += letter == '(' || letter == '{' ? 1 : 0;
    if (depth == 0) {
      kept += letter;
    }
    depth -= depth > 0 && (letter == ')' || letter == '}') ? 1 : 0;
  }
  return kept;
}

std::string without_inner_namespaces(std::string const& name) {
  std::string kept;
  int depth = 0;
  for (char const letter : name) {
    depth += letter == '<' ? 1 : letter == '>' ? -1 : 0;
    kept += letter;
    if (depth > 0 && kept.ends_with("::") && is_in_identifier(kept[kept.size() - 3])) {
      for (kept.resize(kept.size() - 2); is_in_identifier(kept.back());) {
        kept.pop_back();
      }
    }
  }
  return kept;
}

}  // namespace

std::string readable_name(std::string const& symbol) {
  auto name = symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  boost::erase_all(name, "(anonymous namespace)::");
  name = without_groups(name);
  for (auto const* const of_lambda : {"::::operator const", "::::operator"}) {
    boost::erase_all(name, of_lambda);
  }
  boost::replace_all(name, "::,", ",");
  boost::replace_all(name, "::>", ">");
  boost::replace_all(name, " >", ">");
  boost::replace_all(name, " ,", ",");
  name = trimmed(without_inner_namespaces(name.starts_with("void ") ? name.substr(5) : name));
  return abridged(one_line(name.empty() ? symbol : name), longest_name);
}

}  // namespace perflane
