// Tokenizers against Hugging Face's ids, which saved/save_outputs.py wrote.

#include "text/tokenizer.hpp"

#include <numeric>

#include <fmt/ranges.h>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "text/json_lines.hpp"

namespace perflane::bench {
namespace {

using models::token_list;
using test::mentions;

constexpr bool has_sentencepiece = HAVE_SENTENCEPIECE != 0;

fs::path saved_path(std::string const& name) { return TOKENIZERS_SAVED "/" + name; }
json saved_json(std::string const& name) {
  return json::parse(read_file(saved_path(name), 1 << 20));
}

bool lacks_library_for(fs::path const& folder) {
  return !has_sentencepiece &&
         (fs::exists(folder / "spiece.model") || fs::exists(folder / "tokenizer.model"));
}

void expect_saved_outputs(tokenizer const& words, json const& outputs) {
  auto const texts = saved_json("texts.json").get<std::vector<std::string>>();
  ASSERT_EQ(outputs.at("ids").size(), texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    auto const ids = outputs.at("ids")[i].get<token_list>();
    EXPECT_EQ(words.encode(texts[i]), ids) << texts[i];
    EXPECT_EQ(words.decode(ids), outputs.at("decoded")[i].get<std::string>());
  }
}

class tiny_tokenizer : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (lacks_library_for(saved_path(GetParam()))) {
      EXPECT_THAT(test::refusal_of([] { return find_tokenizer(saved_path(GetParam())); }),
                  mentions("libsentencepiece-dev"));
      GTEST_SKIP() << "built without sentencepiece";
    }
    words = find_tokenizer(saved_path(GetParam()));
    ASSERT_NE(words, nullptr);
  }

  std::unique_ptr<tokenizer> words;
};

TEST_P(tiny_tokenizer, encodes_and_decodes_awkward_text_as_hugging_face_does) {
  expect_saved_outputs(*words, saved_json(GetParam() + "/outputs.json"));
}

TEST_P(tiny_tokenizer, decodes_any_ids_to_utf8) {
  token_list all(1000);
  std::iota(all.begin(), all.end(), -1);
  EXPECT_NO_THROW(std::ignore = json(words->decode(all)).dump());
  EXPECT_EQ(words->decode(token_list{-1, 1000, 2'000'000'000}), "");
}

INSTANTIATE_TEST_SUITE_P(like, tiny_tokenizer,
                         testing::Values("phi2", "opt", "smollm2", "llama3", "qwen", "gpt_oss",
                                         "llama2", "mistral", "mixtral", "t5", "clip", "clip_2"),
                         [](auto const& one) { return one.param; });

struct published_model {
  std::string name;
  char const* variable;
};

void PrintTo(published_model const& model, std::ostream* out) { *out << model.name; }

class published_tokenizer : public testing::TestWithParam<published_model> {
 protected:
  void SetUp() override {
    auto const folder = environment(GetParam().variable);
    if (folder.empty() || lacks_library_for(folder)) {
      GTEST_SKIP() << GetParam().variable << " is not set, or the build lacks sentencepiece";
    }
    words = find_tokenizer(folder);
    ASSERT_NE(words, nullptr);
    outputs = saved_json("published/" + GetParam().name + ".json");
  }

  std::unique_ptr<tokenizer> words;
  json outputs;
};

TEST_P(published_tokenizer, gives_hugging_face_s_ids_for_awkward_text_and_all_of_gsm8k) {
  expect_saved_outputs(*words, outputs);
  fs::path const cases = environment("PERFLANE_CASES_DIR");
  if (cases.empty()) {
    GTEST_SKIP() << "PERFLANE_CASES_DIR is not set";
  }
  auto const questions = read_json_lines(cases / "gsm8k/test-200.jsonl", "question");
  ASSERT_EQ(questions.size(), 200);
  for (std::size_t i = 0; i < questions.size(); ++i) {
    auto const ids = words->encode(questions[i]);
    EXPECT_EQ(sha256_hex(fmt::format("{}", fmt::join(ids, " "))).substr(0, 8),
              outputs.at("gsm8k").at(i).get<std::string>())
        << "question " << i + 1;
  }
}

INSTANTIATE_TEST_SUITE_P(of, published_tokenizer,
                         testing::Values(published_model{"smollm2", "PERFLANE_SMOLLM2_DIR"},
                                         published_model{"gpt2", "PERFLANE_GPT2_DIR"},
                                         published_model{"flan_t5", "PERFLANE_FLAN_T5_DIR"}),
                         [](auto const& one) { return one.param.name; });

class tokenizer_folder : public testing::Test {
 protected:
  void copy(std::string const& name) const { fs::copy(saved_path(name), scratch.path()); }

  [[nodiscard]] std::string refusal() const {
    return test::refusal_of([&] { return find_tokenizer(scratch.path()); });
  }

  test::scratch_folder scratch;
};

TEST_F(tokenizer_folder, may_have_none) {
  scratch.write("config.json", "{}");
  EXPECT_EQ(find_tokenizer(scratch.path()), nullptr);
  EXPECT_EQ(find_tokenizer(scratch / "config.json"), nullptr);
  EXPECT_EQ(find_tokenizer(scratch / "absent"), nullptr);
}

TEST_F(tokenizer_folder, truncation_keeps_the_first_and_the_end_token) {
  copy("opt");
  scratch.write("tokenizer_config.json", R"({"add_bos_token": true, "add_eos_token": true})");
  auto const words = find_tokenizer(scratch.path());
  EXPECT_EQ(words->decode(words->encode_truncated("1!2!3!", 100)), "</s>1!2!3!</s>");
  EXPECT_EQ(words->decode(words->encode_truncated("1!2!3!", 5)), "</s>1!2</s>");
  EXPECT_EQ(words->encode_truncated("1!2!3!", 1).size(), 1);
}

TEST_F(tokenizer_folder, takes_added_tokens_from_its_other_files) {
  copy("opt");
  scratch.write("added_tokens.json", R"({"<old>": 900})");
  scratch.write("tokenizer_config.json",
                R"({"added_tokens_decoder": {"901": {"content": "<new>"}}})");
  EXPECT_EQ(find_tokenizer(scratch.path())->encode("<new><old>"), (token_list{901, 900}));
}

TEST_F(tokenizer_folder, merges_may_have_windows_line_ends_and_a_mark) {
  copy("opt");
  std::string merges = "\xEF\xBB\xBF";
  for (char const byte : read_file(scratch / "merges.txt", 1 << 20)) {
    merges += byte == '\n' ? "\r\n" : std::string{byte};
  }
  scratch.write("merges.txt", merges);
  expect_saved_outputs(*find_tokenizer(scratch.path()), saved_json("opt/outputs.json"));
}

TEST_F(tokenizer_folder, a_step_that_would_give_other_ids_is_refused_by_name) {
  for (auto const& [place, value] : std::vector<std::pair<std::string, json>>{
           {"/normalizer/type", "NFKC"},
           {"/pre_tokenizer/pretokenizers/0/type", "Punctuation"},
           {"/pre_tokenizer/pretokenizers/0/behavior", "Removed"},
           {"/pre_tokenizer/pretokenizers/0/invert", true},
           {"/pre_tokenizer/pretokenizers/0/pattern/Regex", "[0-9]+$"},
           {"/pre_tokenizer/pretokenizers/0/pattern/Regex", "a{1,3}+"},
           {"/pre_tokenizer/pretokenizers/0/pattern/Regex", "(unclosed"},
           {"/pre_tokenizer/pretokenizers/1/add_prefix_space", true},
           {"/post_processor/type", "RobertaProcessing"},
           {"/added_tokens/0/single_word", true},
           {"/model/type", "WordPiece"},
           {"/model/dropout", 0.1},
           {"/model/end_of_word_suffix", "</w>"},
           {"/model/unk_token", "<pad>"}}) {
    auto pipeline = saved_json("qwen/tokenizer.json");
    pipeline[json::json_pointer{place}] = value;
    scratch.write("tokenizer.json", pipeline.dump());
    EXPECT_THAT(refusal(), mentions("tokenizer.json", place.substr(place.rfind('/') + 1),
                                    value.dump(), "not implemented"));
  }
}

TEST(clip_tokenizer, pads_with_the_folders_token_and_lowers_each_letter_alone) {
  auto const first = find_tokenizer(saved_path("clip"));
  EXPECT_EQ(first->padding_id(), first->encode("").back());
  EXPECT_EQ(find_tokenizer(saved_path("clip_2"))->padding_id(), 0);
  EXPECT_EQ(first->encode("\u039f\u03a3"), first->encode("\u03bf\u03c3"));
}

TEST_F(tokenizer_folder, a_vocabulary_without_ends_of_words_is_refused_as_clips) {
  copy("opt");
  scratch.write("tokenizer_config.json", R"({"tokenizer_class": "CLIPTokenizer"})");
  EXPECT_THAT(refusal(), mentions("CLIP's vocabulary lacks some bytes"));
}

TEST_F(tokenizer_folder, a_vocabulary_of_another_class_is_refused) {
  copy("opt");
  scratch.write("tokenizer_config.json", R"({"tokenizer_class": "Qwen2Tokenizer"})");
  EXPECT_THAT(refusal(), mentions("tokenizer_config.json", "Qwen2Tokenizer"));
  scratch.write("tokenizer_config.json", R"({"add_prefix_space": true})");
  EXPECT_THAT(refusal(), mentions("add_prefix_space"));
  scratch.write("tokenizer_config.json", R"({"pad_token": "[PAD]"})");
  EXPECT_THAT(refusal(), mentions("[PAD]", "lacks"));
}

TEST_F(tokenizer_folder, a_missing_or_damaged_file_is_named) {
  copy("opt");
  scratch.write("merges.txt", "a zebra\n");
  EXPECT_THAT(refusal(), mentions("merges.txt: merge 1 does not fit"));
  fs::remove(scratch / "merges.txt");
  EXPECT_THAT(refusal(), mentions("merges.txt: cannot be read"));
  scratch.write("vocab.json", R"({"a": "b"})");
  EXPECT_THAT(refusal(), mentions(scratch.path().string(), "damaged"));
  fs::remove(scratch / "vocab.json");
  EXPECT_THAT(refusal(), mentions("tokenizer.json: is missing"));
  scratch.write("tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  EXPECT_THAT(refusal(), mentions("tokenizer.json: is missing"));
  scratch.write("tokenizer_config.json", R"({"tokenizer_class": "T5Tokenizer"})");
  EXPECT_THAT(refusal(), mentions("spiece.model: is missing"));
  scratch.write("spiece.model", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(refusal(), mentions("spiece.model: ", "sentencepiece"));
  scratch.write("tokenizer.json", R"({"model": {"vocab": {)");
  EXPECT_THAT(refusal(), mentions("tokenizer.json: is not valid JSON"));
  scratch.write("tokenizer.json", R"({"model": {}, "a": )" + std::string(200'000, '[') +
                                      std::string(200'000, ']') + "}");
  EXPECT_THAT(refusal(), mentions("tokenizer.json: is nested deeper"));
}

TEST_F(tokenizer_folder, a_cut_list_of_merges_or_a_broken_link_is_named) {
  copy("opt");
  auto const merges = read_file(scratch / "merges.txt", 1 << 20);
  scratch.write("merges.txt", merges.substr(0, merges.find('\n', merges.size() / 2)));
  EXPECT_THAT(refusal(), mentions("merges.txt: has too few merges"));
  scratch.write("merges.txt", merges);
  fs::create_symlink("gone", scratch / "added_tokens.json");
  EXPECT_THAT(refusal(), mentions("added_tokens.json: cannot be read"));
}

TEST_F(tokenizer_folder, a_sentencepiece_model_that_lacks_pieces_is_named) {
  if (!has_sentencepiece) {
    GTEST_SKIP() << "built without sentencepiece";
  }
  copy("mistral");
  auto pipeline = saved_json("mistral/tokenizer.json");
  pipeline["model"]["vocab"] = std::vector<int>(1000);
  scratch.write("tokenizer.json", pipeline.dump());
  EXPECT_THAT(refusal(), mentions("tokenizer.model: has fewer pieces"));
}

TEST(vocabulary, must_hold_every_id) {
  EXPECT_NO_THROW(require_in_vocabulary(token_list{0, 49}, 50));
  EXPECT_THAT(test::refusal_of([] {
                require_in_vocabulary(token_list{0, 50}, 50);
              }),
              mentions("id 50", "only 50"));
}

}  // namespace
}  // namespace perflane::bench
