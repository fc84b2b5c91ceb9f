// Byte-pair encoding over the bytes of UTF-8, as in GPT-2, Llama 3, Qwen, gpt-oss and CLIP.

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>

#include "support/error.hpp"
#include "support/text.hpp"
#include "text/pre_tokenizer.hpp"
#include "text/subword_model.hpp"

namespace perflane::bench {
namespace {

/// The letter that spells each byte in a vocabulary. A visible byte is its own Latin-1 letter, and
/// the others follow each other from U+0100.
constexpr auto byte_letters = [] {
  std::array<char16_t, 256> letters{};
  char16_t spare = 0x100;
  for (char16_t byte = 0; byte < 0x100; ++byte) {
    bool const is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    letters[byte] = is_visible ? byte : spare++;
  }
  return letters;
}();

std::string spelling_of(std::string_view bytes) {
  icu::UnicodeString letters;
  for (char const byte : bytes) {
    letters += byte_letters[static_cast<unsigned char>(byte)];
  }
  return utf8_of(letters);
}

class byte_level_bpe final : public subword_model {
 public:
  explicit byte_level_bpe(tokenizer_files const& files)
      : pre_tokenizer_{files}, is_clip_{files.is_clip()}, uses_nfc_{is_clip_} {
    if (auto const pipeline = files.pipeline()) {
      read_vocabulary(files.pipeline_model().at("vocab"));
      if (!is_clip_) {
        read_options(*pipeline);
      }
      for (auto const& pair : files.pipeline_model().at("merges")) {
        add_merge(pair.is_string() ? split(pair.get<std::string>(), ' ')
                                   : pair.get<std::vector<std::string>>(),
                  files, "tokenizer.json");
      }
    } else {
      if (!is_listed(files.path("vocab.json"))) {
        throw input_error{
            files.path("tokenizer.json").string() +
            ": is missing, and so is vocab.json; copy the tokenizer from the published model"};
      }
      read_vocabulary(read_large_json(files.path("vocab.json")));
      refuse_if_set(files.setting("add_prefix_space"));
      auto const bytes = read_file(files.path("merges.txt"), std::size_t{64} << 20U);
      for (auto const& line : split(to_utf8(bytes).value_or(bytes), '\n')) {
        if (auto const pair = trimmed(line); !pair.empty() && !pair.starts_with("#version")) {
          add_merge(split(pair, ' '), files, "merges.txt");
        }
      }
      // Every token is a byte, the result of a merge, or one of a few special ones.
      if (ids_.size() > (is_clip_ ? 2 : 1) * byte_letters.size() + merge_count_ + 64) {
        throw input_error{files.path("merges.txt").string() +
                          ": has too few merges for the vocabulary; download it again"};
      }
    }
    if (is_clip_ && (lacks_a_byte(byte_ids_) || lacks_a_byte(last_byte_ids_))) {
      throw input_error{files.path("").string() +
                        ": CLIP's vocabulary lacks some bytes; download the tokenizer again"};
    }
  }

  [[nodiscard]] icu::UnicodeString normalize(icu::UnicodeString const& text) const override {
    auto status = U_ZERO_ERROR;
    auto composed =
        uses_nfc_ ? icu::Normalizer2::getNFCInstance(status)->normalize(text, status) : text;
    if (is_clip_) {
      // Hugging Face lowers each letter alone, so a word's last sigma has no form of its own.
      composed.findAndReplace(u"\u03a3", u"\u03c3").toLower(icu::Locale::getRoot());
    }
    return composed;
  }

  void encode(icu::UnicodeString const& text, bool /*starts_input*/,
              models::token_list& ids) const override {
    for (auto const& word : pre_tokenizer_.words_of(text)) {
      auto const [known, is_new] = known_words_.try_emplace(utf8_of(word));
      if (is_new) {
        auto const whole = ignores_merges_ ? id_of(spelling_of(known->first)) : std::nullopt;
        known->second = whole ? models::token_list{*whole} : merge_word(known->first);
      }
      ids.insert(ids.end(), known->second.begin(), known->second.end());
    }
  }

  [[nodiscard]] std::optional<std::int32_t> id_of(std::string const& token) const override {
    auto const found = ids_.find(token);
    return found == ids_.end() ? std::nullopt : std::optional{found->second};
  }

  [[nodiscard]] std::string bytes_of(std::int32_t id) const override {
    auto const token = tokens_.find(id);
    auto const letters = unicode_of(token == tokens_.end() ? "" : token->second);
    std::string bytes;
    for (int i = 0; i < letters.length(); ++i) {
      auto const* const letter = std::ranges::find(byte_letters, letters[i]);
      if (letter == byte_letters.end()) {
        return token->second;
      }
      bytes += static_cast<char>(letter - byte_letters.begin());
    }
    return bytes;
  }

  [[nodiscard]] std::int32_t size() const override {
    return static_cast<std::int32_t>(ids_.size());
  }

 private:
  struct merge {
    std::size_t rank;
    std::int32_t id;
  };

  using ids_by_byte = std::array<std::optional<std::int32_t>, byte_letters.size()>;

  [[nodiscard]] static bool lacks_a_byte(ids_by_byte const& ids) {
    return std::ranges::any_of(ids, [](auto const& id) { return !id; });
  }

  void read_vocabulary(nlohmann::json const& vocabulary) {
    vocabulary.get_to(ids_);
    for (auto const& [token, id] : ids_) {
      tokens_.emplace(id, token);
    }
    for (std::size_t byte = 0; byte < byte_ids_.size(); ++byte) {
      auto const letter = utf8_of(icu::UnicodeString{byte_letters[byte]});
      byte_ids_[byte] = id_of(letter);
      last_byte_ids_[byte] = id_of(is_clip_ ? letter + "</w>" : letter);
    }
  }

  void read_options(json_field const& pipeline) {
    for (auto const& step : steps_of(pipeline, "normalizer")) {
      if (step["type"].as_text() != "NFC") {
        refuse_setting(step["type"]);
      }
      uses_nfc_ = true;
    }
    auto const model = pipeline.section("model");
    for (auto const* const key :
         {"dropout", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"}) {
      refuse_if_set(model.find(key));
    }
    if (lacks_a_byte(byte_ids_)) {
      refuse_if_set(model.find("unk_token"));
    }
    ignores_merges_ = model.find("ignore_merges") && model["ignore_merges"].flag();
  }

  void add_merge(std::vector<std::string> const& pair, tokenizer_files const& files,
                 std::string_view file) {
    bool const is_pair = pair.size() == 2;
    auto const left = is_pair ? id_of(pair[0]) : std::nullopt;
    auto const right = is_pair ? id_of(pair[1]) : std::nullopt;
    auto const merged = is_pair ? id_of(pair[0] + pair[1]) : std::nullopt;
    ++merge_count_;
    if (!left || !right || !merged) {
      throw input_error{
          fmt::format("{}: merge {} does not fit the vocabulary; download the tokenizer again",
                      files.path(file).string(), merge_count_)};
    }
    merges_[{*left, *right}] = {merge_count_, *merged};
  }

  /// Joins neighbours while it can: the pair of the lowest rank first, and of those the leftmost.
  [[nodiscard]] models::token_list merge_word(std::string_view bytes) const {
    std::map<std::size_t, std::int32_t> symbols;  // by their first byte's offset
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      auto const& by_byte = i + 1 == bytes.size() ? last_byte_ids_ : byte_ids_;
      // Hugging Face drops a byte that has no token, as some have none in SmolLM2.
      if (auto const id = by_byte[static_cast<unsigned char>(bytes[i])]) {
        symbols.emplace(i, *id);
      }
    }
    auto const merge_at = [&](auto left) -> merge const* {
      if (left == symbols.end() || std::next(left) == symbols.end()) {
        return nullptr;
      }
      auto const found = merges_.find({left->second, std::next(left)->second});
      return found == merges_.end() ? nullptr : &found->second;
    };
    std::set<std::pair<std::size_t, std::size_t>> queue;  // rank and offset
    auto const enqueue = [&](auto left) {
      if (auto const* const next = merge_at(left)) {
        queue.emplace(next->rank, left->first);
      }
    };
    for (auto left = symbols.begin(); left != symbols.end(); ++left) {
      enqueue(left);
    }
    while (!queue.empty()) {
      auto const [rank, offset] = queue.extract(queue.begin()).value();
      auto const left = symbols.find(offset);
      // An earlier merge may have taken either half.
      if (auto const* const next = merge_at(left); next != nullptr && next->rank == rank) {
        left->second = next->id;
        symbols.erase(std::next(left));
        enqueue(left);
        enqueue(left == symbols.begin() ? symbols.end() : std::prev(left));
      }
    }
    models::token_list ids;
    ids.reserve(symbols.size());
    for (auto const& symbol : symbols) {
      ids.push_back(symbol.second);
    }
    return ids;
  }

  pre_tokenizer pre_tokenizer_;
  bool is_clip_;
  bool uses_nfc_;
  bool ignores_merges_ = false;  // A word that is in the vocabulary is then taken whole.
  std::unordered_map<std::string, std::int32_t> ids_;
  std::unordered_map<std::int32_t, std::string> tokens_;
  ids_by_byte byte_ids_;
  ids_by_byte last_byte_ids_;  // CLIP marks the end of a word.
  std::map<std::pair<std::int32_t, std::int32_t>, merge> merges_;
  std::size_t merge_count_ = 0;
  mutable std::unordered_map<std::string, models::token_list> known_words_;
};

}  // namespace

std::unique_ptr<subword_model> read_byte_level_bpe(tokenizer_files const& files) {
  return std::make_unique<byte_level_bpe>(files);
}

}  // namespace perflane::bench
