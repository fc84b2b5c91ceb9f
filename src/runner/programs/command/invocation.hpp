#pragma once

#include "runner/program.hpp"

namespace perflane {

/// The call that the params of a `command` config stand for. `scratch` is an empty folder for this
/// start alone. Looks at no file, and throws input_error for a mistake in the params.
[[nodiscard]] invocation invocation_of(benchmark const& item, fs::path const& scratch);

/// The file to execute, found as a shell in the call's folder and with its PATH would find it.
/// Throws input_error, with the cause, if there is none or the call lacks a variable.
[[nodiscard]] fs::path executable_of(invocation const& call);

}  // namespace perflane
