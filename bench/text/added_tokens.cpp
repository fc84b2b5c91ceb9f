#include "text/added_tokens.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include <fmt/format.h>
#include <unicode/uchar.h>

namespace perflane::bench {
namespace {

std::int32_t read_token_id(json_field const& id) {
  return static_cast<std::int32_t>(id.integer(0, std::numeric_limits<std::int32_t>::max()));
}

/// A token is written as its text, or as an object with options.
std::string content_of(json_field const& token) {
  return (token.value().is_object() ? token["content"] : token).text();
}

/// The special tokens that a class has unless the folder names others.
json default_special_tokens(tokenizer_class kind) {
  if (kind == tokenizer_class::gpt2) {
    return {{"bos_token", "<|endoftext|>"},
            {"eos_token", "<|endoftext|>"},
            {"unk_token", "<|endoftext|>"}};
  }
  if (kind == tokenizer_class::clip) {
    return {{"bos_token", "<|startoftext|>"},
            {"eos_token", "<|endoftext|>"},
            {"pad_token", "<|endoftext|>"},
            {"unk_token", "<|endoftext|>"}};
  }
  json tokens{{"eos_token", "</s>"}, {"unk_token", "<unk>"}};
  if (kind == tokenizer_class::t5) {
    tokens["pad_token"] = "<pad>";
  } else {
    tokens["bos_token"] = "<s>";
  }
  return tokens;
}

}  // namespace

added_tokens::added_tokens(tokenizer_files const& files, subword_model const& model) {
  refuse_if_set(files.setting("split_special_tokens"));
  add_listed(files, model);
  if (auto const pipeline = files.pipeline(); pipeline && !files.is_clip()) {
    for (auto const& step : steps_of(*pipeline, "post_processor")) {
      if (step["type"].as_text() != "ByteLevel") {  // That one changes only offsets.
        read_template(step);
      }
    }
  } else {
    add_by_class(files, model);
  }
  for (auto const* const key : {"bos_token", "eos_token", "unk_token", "pad_token"}) {
    if (auto const token = files.setting(key)) {
      add_special(*token, model);
    }
  }
  if (auto const token = files.setting("pad_token")) {
    padding_ = id_of(content_of(*token));
  }
  if (auto const others = files.setting("additional_special_tokens")) {
    for (auto const& token : others->items()) {
      add_special(token, model);
    }
  }
  for (auto& token : tokens_) {
    if (token.normalized) {
      token.content = model.normalize(token.content);
    }
    if (first_letters_.indexOf(token.content[0]) < 0) {
      first_letters_ += token.content[0];
    }
  }
  std::ranges::sort(tokens_, std::greater{},
                    [](added_token const& token) { return token.content.length(); });
}

std::optional<std::int32_t> added_tokens::id_of(std::string const& content) const {
  auto const found = ids_.find(content);
  return found == ids_.end() ? std::nullopt : std::optional{found->second};
}

void added_tokens::add(json_field const& token, std::int32_t id) {
  auto const is_on = [&](char const* key) { return token[key].spelled() == "true"; };
  if (is_on("single_word")) {
    refuse_setting(token["single_word"]);
  }
  if (auto const content = content_of(token);
      !content.empty() && ids_.emplace(content, id).second) {
    tokens_.push_back(
        {unicode_of(content), id, is_on("normalized"), is_on("lstrip"), is_on("rstrip")});
  }
}

/// Adds the tokens that the folder lists with their ids. The config's options win.
void added_tokens::add_listed(tokenizer_files const& files, subword_model const& model) {
  if (auto const by_id = files.setting("added_tokens_decoder")) {
    for (auto const& token : by_id->members()) {
      add(token, json::parse(token.key()).get<std::int32_t>());
    }
  }
  if (auto const pipeline = files.pipeline(); pipeline && pipeline->find("added_tokens")) {
    for (auto const& token : (*pipeline)["added_tokens"].items()) {
      add(token, read_token_id(token["id"]));
    }
  } else if (auto const file = files.path("added_tokens.json"); is_listed(file)) {
    json const by_content(read_large_json(file));
    for (auto const& id : json_field{by_content, file}.members()) {
      json const token{{"content", id.key()}, {"normalized", true}};
      add(json_field{token}, model.id_of(id.key()).value_or(read_token_id(id)));
    }
  }
}

std::int32_t added_tokens::add_special(json_field const& token, subword_model const& model) {
  auto const content = content_of(token);
  auto const id = id_of(content) ? id_of(content) : model.id_of(content);
  if (!id) {
    token.fail(fmt::format("is {:.80}, which the vocabulary lacks; correct or remove it", content));
  }
  add(token, *id);
  return *id;
}

/// Does what the tokenizer's class does in a folder without tokenizer.json.
void added_tokens::add_by_class(tokenizer_files const& files, subword_model const& model) {
  auto const kind = files.named_class();
  bool const is_clip = kind == tokenizer_class::clip;
  bool const always_ends = is_clip || kind == tokenizer_class::t5;
  auto const defaults = default_special_tokens(kind);
  for (auto const& fallback : json_field{defaults, files.path("tokenizer_config.json")}.members()) {
    auto const id = add_special(files.setting(fallback.key()).value_or(fallback), model);
    if (fallback.key() == "bos_token" && (is_clip || files.flag("add_bos_token", false))) {
      before_.push_back(id);
    } else if (fallback.key() == "eos_token" &&
               (always_ends || files.flag("add_eos_token", false))) {
      after_.push_back(id);
    } else if (fallback.key() == "pad_token") {
      padding_ = id;
    }
  }
  for (std::int32_t id = 0; id < model.size(); ++id) {
    if (model.is_control(id)) {
      add(json_field{json(model.bytes_of(id))}, id);
    }
  }
  if (kind == tokenizer_class::t5) {  // Its sentinels count down from the vocabulary's end.
    auto const written = files.setting("extra_ids");
    auto const count = static_cast<std::int32_t>(written ? written->integer(0, 10'000) : 100);
    for (std::int32_t i = 0; i < count; ++i) {
      auto const content = fmt::format("<extra_id_{}>", i);
      add(json_field{json(content)}, model.id_of(content).value_or(model.size() + count - 1 - i));
    }
  }
}

void added_tokens::read_template(json_field const& processor) {
  if (processor["type"].as_text() != "TemplateProcessing") {
    refuse_setting(processor["type"]);
  }
  auto* side = &before_;
  for (auto const& piece : processor["single"].items()) {
    if (auto const special = piece.find("SpecialToken")) {
      for (auto const& id : processor["special_tokens"][(*special)["id"].text()]["ids"].items()) {
        side->push_back(read_token_id(id));
      }
    } else {
      side = &after_;
    }
  }
}

std::vector<text_part> added_tokens::split(icu::UnicodeString const& text, bool normalized) const {
  std::vector<text_part> parts;
  int start = 0;  // of the plain text that is not yet in a part
  for (int at = 0; at < text.length();) {
    auto const token = first_letters_.indexOf(text[at]) < 0
                           ? tokens_.end()
                           : std::ranges::find_if(tokens_, [&](added_token const& one) {
                               return one.normalized == normalized &&
                                      text.compare(at, one.content.length(), one.content) == 0;
                             });
    if (token == tokens_.end()) {
      ++at;
      continue;
    }
    int end = at;
    while (token->lstrip && end > start && u_isUWhiteSpace(text[end - 1]) != 0) {
      --end;
    }
    if (end > start) {
      parts.push_back({{text, start, end - start}, std::nullopt});
    }
    parts.push_back({{}, token->id});
    at += token->content.length();
    while (token->rstrip && u_isUWhiteSpace(text[at]) != 0) {
      ++at;
    }
    start = at;
  }
  if (start < text.length()) {
    parts.push_back({{text, start}, std::nullopt});
  }
  return parts;
}

added_token const* added_tokens::find(std::int32_t id) const {
  auto const found = std::ranges::find(tokens_, id, &added_token::id);
  return found == tokens_.end() ? nullptr : &*found;
}

}  // namespace perflane::bench
