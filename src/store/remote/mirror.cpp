#include "store/remote/mirror.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "store/pack.hpp"
#include "support/atomic_file.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* fetched_ref = "refs/perflane/fetched";
constexpr char const* outgoing_ref = "refs/perflane/outgoing";
constexpr char const* deepened_ref = "refs/perflane/deepened";
constexpr std::size_t object_id_length = 40;

fs::path mirror_folder(fs::path const& store_folder, std::string const& url) {
  make_private_folder(store_folder / ".remote");
  return fs::absolute(store_folder) / ".remote" / (sha256_hex(url).substr(0, 16) + ".git");
}

std::set<std::string> ids_in(fs::path const& file) {
  auto const lines = split(read_file(file, std::string::npos), '\n');
  return {lines.begin(), lines.end()};
}

/// From `git ls-remote --symref`: the branch that HEAD names. Where that was never made, as after
/// pushing main to a new repository that expects master, the likeliest. Empty if there is none.
std::string default_branch(std::string const& listing) {
  std::set<std::string> branches;
  for (auto const& line : split(listing, '\n')) {
    auto const fields = split(line, '\t');
    if (fields.size() == 2 && fields[1] == "HEAD" && fields[0].starts_with("ref: ")) {
      return fields[0].substr(fields[0].find(' ') + 1);
    }
    if (fields.size() == 2 && fields[1].starts_with("refs/heads/")) {
      branches.insert(fields[1]);
    }
  }
  for (auto const* const usual : {"refs/heads/main", "refs/heads/master"}) {
    if (branches.contains(usual)) {
      return usual;
    }
  }
  return branches.empty() ? "" : *branches.begin();
}

/// As `git fast-import` reads a path with any bytes in it.
std::string quoted_path(std::string_view path) {
  std::string text;
  for (char const letter : path) {
    auto const byte = static_cast<unsigned char>(letter);
    text += byte < ' ' || letter == '"' || letter == '\\' ? fmt::format("\\{:03o}", byte)
                                                          : std::string{letter};
  }
  return '"' + text + '"';
}

}  // namespace

mirror::mirror(fs::path const& store_folder, remote_address const& remote)
    : url_{remote.url},
      folder_{mirror_folder(store_folder, url_)},
      alone_{open_lock_file(folder_.string() + ".lock")},
      in_use_{folder_.string() + ".in-use"},
      git_{folder_, remote},
      seen_file_{folder_.string() + ".seen"} {
  if (fs::exists(seen_file_)) {
    seen_ = ids_in(seen_file_);
  }
  if (!create_atomically(in_use_, "")) {
    fs::remove_all(folder_);
  }
}

mirror::~mirror() {
  std::error_code only_costs_a_clone;
  fs::remove(in_use_, only_costs_a_clone);
}

void mirror::clone(clone_extent extent) {
  fs::remove_all(folder_);
  sizes_.clear();
  std::vector<std::string> arguments{"clone",     "--quiet",    "--bare",     "--single-branch",
                                     "--no-tags", "--no-local", "--template="};
  if (extent == clone_extent::least) {
    arguments.insert(arguments.end(), {"--depth=1", "--filter=blob:none"});
    if (url_.starts_with('/')) {  // The server is our own git, which filters only if it is told to.
      std::string const server = "git -c uploadpack.allowFilter=true upload-pack";
      arguments.insert(arguments.end(),
                       {"--upload-pack=" + server, "--config=remote.origin.uploadpack=" + server});
    }
  }
  arguments.insert(arguments.end(), {"--", url_, folder_});
  try {
    git_(arguments);
  } catch (remote_error const&) {
    if (extent == clone_extent::whole) {
      throw;
    }
    clone(clone_extent::whole);  // Each server that cannot leave things out says so in its own way.
  }
}

std::string mirror::branch_into(char const* ref) const {
  return fmt::format("+{}:{}", branch_, ref);
}

bool mirror::fetch_or_clone(std::vector<std::string> const& options, std::string input) {
  std::vector<std::string> arguments{"fetch", "--quiet", "--no-tags", "origin"};
  if (!input.empty()) {  // Files asked for by their ids have no commits to negotiate over.
    arguments.insert(arguments.begin(), {"-c", "fetch.negotiationAlgorithm=noop"});
  }
  arguments.insert(arguments.end(), options.begin(), options.end());
  try {
    git_(arguments, std::move(input));
    return false;
  } catch (remote_error const&) {
    clone(clone_extent::whole);
    git_({"fetch", "--quiet", "--no-tags", "origin", branch_into(fetched_ref)});
    return true;
  }
}

bool mirror::fetch() {
  auto const before = head_;
  bool const is_new = !fs::exists(folder_ / "HEAD");
  if (is_new) {
    clone(clone_extent::least);
  }
  branch_ = default_branch(git_({"ls-remote", "--symref", "--", url_, "HEAD", "refs/heads/*"}));
  if (!branch_.empty() && is_new) {
    fetch_or_clone({branch_into(fetched_ref)});
  } else if (!branch_.empty()) {
    try {
      git_({"fetch", "--quiet", "--no-tags", "origin", branch_into(fetched_ref)});
    } catch (remote_error const&) {
      clone(clone_extent::least);  // The remote answers, so the mirror may be damaged.
      fetch_or_clone({branch_into(fetched_ref)});
    }
  }
  head_ = branch_.empty() ? "" : trimmed(git_({"rev-parse", fetched_ref}));
  if (branch_.empty()) {
    // Only a clone learns which branch an empty repository expects.
    branch_ = trimmed(git_({"symbolic-ref", "HEAD"}));
  }
  list_files();
  if (!head_.empty()) {
    remember(head_);
  }
  // A remote without packs is small enough to be known with all its past.
  if (!has_packs()) {
    recall_history_at(instant::min());
  }
  return head_ != before;
}

bool mirror::has_packs() const {
  auto const first = files_.lower_bound(std::string{packs_folder});
  return first != files_.end() && first->first.starts_with(packs_folder);
}

void mirror::recall_history_at(instant time) {
  std::error_code is_whole;
  auto const cut = fs::last_write_time(folder_ / "shallow", is_whole);
  if (!is_whole && !head_.empty() &&
      time <= std::chrono::floor<instant::duration>(std::chrono::file_clock::to_sys(cut))) {
    fetch_or_clone({"--unshallow", branch_into(deepened_ref)});
    remember(head_);
  }
}

void mirror::list_files() {
  files_.clear();
  auto const listing = head_.empty() ? "" : git_({"ls-tree", "-r", "-z", head_});
  for (auto const& line : split(listing, '\0')) {
    auto const tab = line.find('\t');
    auto const fields = split(line.substr(0, tab), ' ');  // mode, type, id
    files_[line.substr(tab + 1)] = fields.at(0).starts_with("100") ? fields.at(2) : "";
  }
}

void mirror::remember(std::string const& commit) {
  auto const known = seen_.size();
  for (auto const& line : split(git_({"rev-list", "--objects", "--missing=print", commit}), '\n')) {
    seen_.insert(line.substr(line.starts_with('?') ? 1 : 0, object_id_length));
  }
  // One remote may have several addresses, and is known by its commits.
  auto const commits = split(git_({"rev-list", commit}), '\n');
  for (auto const& other : fs::directory_iterator{seen_file_.parent_path()}) {
    if (other.path().extension() == ".seen" && other.path() != seen_file_) {
      auto ids = ids_in(other.path());
      if (std::ranges::any_of(commits, [&](auto const& id) { return ids.contains(id); })) {
        seen_.merge(ids);
      }
    }
  }
  if (seen_.size() > known) {
    atomic_file{seen_file_, fmt::format("{}\n", fmt::join(seen_, "\n"))}.replace(seen_file_);
  }
}

void mirror::remember_packed(std::span<std::string const> blobs) {
  std::string lines;
  for (auto const& blob : blobs) {
    // The line end comes first, so that an id which a kill cut short spoils no other.
    lines += seen_.insert(blob).second ? '\n' + blob : "";
  }
  if (!lines.empty()) {
    write_all(
        descriptor{::open(seen_file_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)},
        lines, seen_file_);
  }
}

void mirror::list_sizes() {
  // Asked for one object that it lacks, git would fetch that alone.
  for (auto const& line : split(git_({"cat-file", "--batch-all-objects", "--unordered", "--buffer",
                                      "--batch-check=%(objectname) %(objectsize)"}),
                                '\n')) {
    sizes_[line.substr(0, object_id_length)] = std::stoull(line.substr(object_id_length));
  }
}

void mirror::prefetch(blobs_by_path const& files) {
  auto const lacking = [&] {
    std::string lines;
    for (auto const& [path, blob] : files) {
      lines += sizes_.contains(blob) ? "" : blob + '\n';
    }
    return lines;
  };
  if (!lacking().empty()) {
    list_sizes();
  }
  if (lacking().empty()) {
    return;
  }
  if (fetch_or_clone({"--no-write-fetch-head", "--stdin"}, lacking())) {
    remember(head_);  // The old commits came too.
  }
  list_sizes();
  for (auto const& [path, blob] : files) {
    if (!sizes_.contains(blob)) {
      throw remote_error{fmt::format("the remote no longer has {}", path)};
    }
  }
}

void mirror::read(blobs_by_path const& files, reader const& take) {
  prefetch(files);
  for (auto first = files.begin(), last = first; first != files.end();) {
    std::string request;
    for (std::size_t bytes = 0; last != files.end() && bytes < transfer_batch_bytes; ++last) {
      request += last->second + '\n';
      bytes += size_of(last->second);
    }
    // Each is an empty line, its bytes and a line end.
    auto const answer = git_({"cat-file", "--buffer", "--batch="}, request);
    for (std::size_t start = 1; first != last; ++first) {
      auto const& [path, blob] = *first;
      auto const bytes =
          std::string_view{answer}.substr(std::min(start, answer.size()), size_of(blob));
      if (git_blob_id(bytes) != blob) {
        throw remote_error{
            fmt::format("the cache {} is damaged; delete it and try again", folder_.string())};
      }
      take(path, blob, bytes);
      start += bytes.size() + 2;
    }
  }
}

void mirror::add_blobs(std::span<std::string const> contents) const {
  std::string stream;
  for (auto const& bytes : contents) {
    stream += fmt::format("blob\ndata {}\n{}\n", bytes.size(), bytes);
  }
  git_({"fast-import", "--quiet"}, std::move(stream));
}

void mirror::push(blobs_by_path const& changes, std::string const& message) {
  git_({"update-ref", "-d", outgoing_ref});
  auto stream = fmt::format("commit {}\ncommitter perflane <perflane@localhost> now\ndata {}\n{}\n",
                            outgoing_ref, message.size(), message);
  if (!head_.empty()) {
    stream += fmt::format("from {}\n", head_);
  }
  for (auto const& [path, blob] : changes) {
    stream += fmt::format("{} {}\n", blob.empty() ? "D" : "M 100644 " + blob, quoted_path(path));
  }
  git_({"fast-import", "--quiet", "--date-format=now"}, std::move(stream));
  git_({"push", "--quiet", "--no-verify", "--", url_, fmt::format("{}:{}", outgoing_ref, branch_)});
  remember(outgoing_ref);
}

}  // namespace perflane
