#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text/subword_model.hpp"

namespace perflane::bench {

/// A token that is taken whole wherever the text spells it, such as `<|im_start|>`.
struct added_token {
  icu::UnicodeString content;
  std::int32_t id = 0;
  bool normalized = false;  ///< It is sought after normalization, and after all that are not.
  bool lstrip = false;      ///< It swallows the white space before it.
  bool rstrip = false;
};

/// An added token's id, or the plain text between two.
struct text_part {
  icu::UnicodeString text;
  std::optional<std::int32_t> id;
};

/// A tokenizer's added tokens, special or not.
class added_tokens {
 public:
  added_tokens(tokenizer_files const& files, subword_model const& model);

  /// Cuts text at the tokens that are `normalized`, or at the others. No part is empty.
  [[nodiscard]] std::vector<text_part> split(icu::UnicodeString const& text, bool normalized) const;

  /// Null if the id is no added token's.
  [[nodiscard]] added_token const* find(std::int32_t id) const;

  /// The tokens that go before and after every text.
  [[nodiscard]] models::token_list const& before() const { return before_; }
  [[nodiscard]] models::token_list const& after() const { return after_; }
  [[nodiscard]] std::optional<std::int32_t> padding() const noexcept { return padding_; }

 private:
  [[nodiscard]] std::optional<std::int32_t> id_of(std::string const& content) const;
  void add(json_field const& token, std::int32_t id);
  void add_listed(tokenizer_files const& files, subword_model const& model);
  std::int32_t add_special(json_field const& token, subword_model const& model);
  void add_by_class(tokenizer_files const& files, subword_model const& model);
  void read_template(json_field const& processor);

  std::vector<added_token> tokens_;          // the longest first
  std::map<std::string, std::int32_t> ids_;  // by the content as it was listed
  icu::UnicodeString first_letters_;
  models::token_list before_;
  models::token_list after_;
  std::optional<std::int32_t> padding_;
};

}  // namespace perflane::bench
