#include "formats/junit.hpp"

#include <map>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/exported.hpp"
#include "record/readings.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

enum class xml_place { content, attribute };

std::string xml_escaped(std::string_view text, xml_place place) {
  auto const safe = well_formed(text);
  std::string escaped;
  for (std::size_t i = 0; i < safe.size(); ++i) {
    auto const rest = std::string_view{safe}.substr(i);
    char const letter = rest.front();
    // A parser turns an attribute's line ends and tabs into blanks.
    std::string_view const special = place == xml_place::attribute ? "<>&\"\n\t" : "<>&";
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML has no way to say them.
      escaped += '?';
      i += 2;
    } else if (special.find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string xml_attribute(std::string_view name, std::string_view value) {
  return fmt::format(R"( {}="{}")", name, xml_escaped(value, xml_place::attribute));
}

/// A line of a test case; nothing if it would be empty.
std::string junit_element(std::string_view name, std::string const& attributes,
                          std::string_view content) {
  return attributes.empty() && content.empty()
             ? ""
             : fmt::format("      <{0}{1}>{2}</{0}>\n", name, attributes,
                           xml_escaped(content, xml_place::content));
}

/// Test cases, and how many hold each of `failure`, `error` and `skipped`.
struct junit_cases {
  std::string xml;
  int count = 0;
  std::map<std::string_view, int> marked{{"failure", 0}, {"error", 0}, {"skipped", 0}};

  void add(std::string const& test_case, std::string_view mark) {
    xml += test_case;
    ++count;
    ++marked[mark];
  }

  [[nodiscard]] std::string totals() const {
    return fmt::format(R"( tests="{}" failures="{}" errors="{}" skipped="{}")", count,
                       marked.at("failure"), marked.at("error"), marked.at("skipped"));
  }
};

/// A failure is the code's fault, and an error says that the code could not be judged.
std::string_view junit_mark(std::string const& verdict, bool require_baseline) {
  switch (status_names.parse(verdict).value_or(status::infra_error)) {
    case status::pass:
      return "";
    case status::calibration_needed:
      return require_baseline ? "failure" : "skipped";
    case status::regression:
    case status::wrong_output:
    case status::recipe_mismatch:
      return "failure";
    default:
      return "error";
  }
}

std::string junit_output(record const& run, record_summary const& summary) {
  auto text = fmt::format("device: {}\nengine: {}\n", device_of(run), engine_and_weights(run));
  for (auto const& metric : summary.metrics) {
    auto const beside = [&](char const* name, std::optional<double> value) {
      return value ? fmt::format(", {} {}", name, format_quantity(*value, metric.unit)) : "";
    };
    text += fmt::format("{}: {}{}{}\n", metric.name, format_quantity(metric.value, metric.unit),
                        beside("baseline", metric.baseline), beside("limit", metric.limit));
  }
  for (auto const& warning : value_at(*run.document, {"warnings"})) {
    text += fmt::format("warning: {}\n", text_at(warning, {}));
  }
  return text;
}

std::string junit_case(record const& run, record_summary const& summary, std::string const& suite,
                       std::string_view mark) {
  double wall_s = 0.0;
  std::string log;
  for (auto const& attempt : value_at(*run.document, {"attempts"})) {
    wall_s += number_at(attempt, {"wall_s"}).value_or(0.0);
    log += text_at(attempt, {"log"});
  }
  auto const reason = run.text("comparison_status_reason");
  auto const message = summary.status + (reason.empty() ? "" : ": " + reason);
  auto const type = mark == "skipped" ? "" : xml_attribute("type", summary.status);
  auto const& hardware = run.cohort.hardware_profile_id;
  return fmt::format(
      "    <testcase{}{}{}>\n{}{}{}    </testcase>\n", xml_attribute("name", run.benchmark_id),
      xml_attribute("classname", hardware.empty() ? suite : suite + '.' + hardware),
      wall_s > 0 ? xml_attribute("time", fmt::format("{:.3f}", wall_s)) : "",
      mark.empty() ? "" : junit_element(mark, xml_attribute("message", message) + type, message),
      junit_element("system-out", "", junit_output(run, summary)),
      junit_element("system-err", "", log));
}

std::string junit_skip(outcome const& skipped, std::string const& suite) {
  return fmt::format("    <testcase{}{}>\n{}    </testcase>\n",
                     xml_attribute("name", skipped.benchmark_id), xml_attribute("classname", suite),
                     junit_element("skipped", xml_attribute("message", skipped.skip_reason), ""));
}

}  // namespace

std::string junit_xml(std::span<outcome const> outcomes, bool require_baseline) {
  std::map<std::string, junit_cases> suites;
  junit_cases all;
  for (auto const& made : outcomes) {
    std::string suite = "not run";
    std::string_view mark = "skipped";
    if (made.result) {
      auto const summary = summarize(*made.result);
      suite = summary.lane.empty() ? device_of(*made.result) : summary.lane;
      mark = junit_mark(summary.status, require_baseline);
      suites[suite].add(junit_case(*made.result, summary, suite, mark), mark);
    } else {
      suites[suite].add(junit_skip(made, suite), mark);
    }
    all.add("", mark);
  }
  for (auto const& [name, cases] : suites) {
    all.xml += fmt::format("  <testsuite{}{}>\n{}  </testsuite>\n", xml_attribute("name", name),
                           cases.totals(), cases.xml);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"perflane\"{}>\n{}"
      "</testsuites>\n",
      all.totals(), all.xml);
}

}  // namespace perflane
