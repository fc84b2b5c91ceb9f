// The `perflane` command: the one place where errors become exit statuses.

#include <cstdio>

#include "cli/common.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): only if standard error cannot be written.
int main(int argc, char** argv) {
  try {
    auto const status = perflane::cli::command_line{}.execute(argc, argv);
    if (std::fflush(stdout) != 0) {
      perflane::throw_errno("cannot write the output");
    }
    return static_cast<int>(status);
  } catch (std::exception const& error) {
    std::fflush(stdout);
    perflane::cli::tell(std::string{"error: "} + error.what());
    bool const is_input = dynamic_cast<perflane::input_error const*>(&error) != nullptr;
    return static_cast<int>(is_input ? perflane::exit_status::bad_input
                                     : perflane::exit_status::gate_failed);
  }
}
