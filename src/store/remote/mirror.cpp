#include "store/remote/mirror.hpp"

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/atomic_file.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* fetched_ref = "refs/perflane/fetched";
constexpr char const* outgoing_ref = "refs/perflane/outgoing";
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

bool mirror::fetch() {
  auto const clone = [&] {
    fs::remove_all(folder_);
    git_({"clone", "--quiet", "--bare", "--single-branch", "--no-tags", "--no-local",
          "--template=", "--", url_, folder_});
  };
  auto const fetch_branch = [&] {
    git_(
        {"fetch", "--quiet", "--no-tags", "--", url_, fmt::format("+{}:{}", branch_, fetched_ref)});
    return trimmed(git_({"rev-parse", fetched_ref}));
  };
  auto const before = head_;
  bool const is_new = !fs::exists(folder_ / "HEAD");
  if (is_new) {
    clone();
  }
  branch_ = default_branch(git_({"ls-remote", "--symref", "--", url_, "HEAD", "refs/heads/*"}));
  try {
    head_ = branch_.empty() ? "" : fetch_branch();
  } catch (remote_error const&) {
    if (is_new) {
      throw;
    }
    clone();  // The remote answers, so it is the mirror that may be damaged.
    head_ = fetch_branch();
  }
  if (branch_.empty()) {
    // Only a clone learns which branch an empty repository expects.
    branch_ = trimmed(git_({"symbolic-ref", "HEAD"}));
  }
  if (!head_.empty()) {
    remember(head_);
  }
  return head_ != before;
}

std::map<std::string, remote_file> mirror::files() const {
  std::map<std::string, remote_file> found;
  auto const listing = head_.empty() ? "" : git_({"ls-tree", "-r", "--long", "-z", head_});
  for (auto const& line : split(listing, '\0')) {
    auto const tab = line.find('\t');
    auto const fields = split(line.substr(0, tab), ' ');  // mode, type, id, size
    found[line.substr(tab + 1)] = fields.at(0).starts_with("100")
                                      ? remote_file{fields.at(2), std::stoull(fields.at(3))}
                                      : remote_file{};
  }
  return found;
}

void mirror::remember(std::string const& commit) {
  auto const known = seen_.size();
  for (auto const& line : split(git_({"rev-list", "--objects", commit}), '\n')) {
    seen_.insert(line.substr(0, object_id_length));
  }
  // One remote may have several addresses, and is known by its first commit.
  auto const root = git_({"rev-list", "--max-parents=0", commit}).substr(0, object_id_length);
  for (auto const& other : fs::directory_iterator{seen_file_.parent_path()}) {
    if (other.path().extension() == ".seen" && other.path() != seen_file_) {
      if (auto ids = ids_in(other.path()); ids.contains(root)) {
        seen_.merge(ids);
      }
    }
  }
  if (seen_.size() > known) {
    atomic_file{seen_file_, fmt::format("{}\n", fmt::join(seen_, "\n"))}.replace(seen_file_);
  }
}

std::vector<std::string> mirror::contents_of(std::span<std::string const> blobs) const {
  std::string request;
  for (auto const& blob : blobs) {
    request += blob + '\n';
  }
  // Each is its size, a line end, its bytes and a line end.
  std::istringstream answer{git_({"cat-file", "--batch=%(objectsize)"}, request)};
  std::vector<std::string> contents;
  for (auto const& blob : blobs) {
    std::size_t size = 0;
    (answer >> size).ignore();
    auto& bytes = contents.emplace_back(size, '\0');
    answer.read(bytes.data(), std::ssize(bytes));
    if (git_blob_id(bytes) != blob) {
      throw remote_error{
          fmt::format("the cache {} is damaged; delete it and try again", folder_.string())};
    }
  }
  return contents;
}

void mirror::add_blobs(std::span<std::string const> contents) const {
  std::string stream;
  for (auto const& bytes : contents) {
    stream += fmt::format("blob\ndata {}\n{}\n", bytes.size(), bytes);
  }
  git_({"fast-import", "--quiet"}, std::move(stream));
}

void mirror::push(std::map<std::string, std::string> const& blobs, std::string const& message) {
  git_({"update-ref", "-d", outgoing_ref});
  auto stream = fmt::format("commit {}\ncommitter perflane <perflane@localhost> now\ndata {}\n{}\n",
                            outgoing_ref, message.size(), message);
  if (!head_.empty()) {
    stream += fmt::format("from {}\n", head_);
  }
  for (auto const& [path, blob] : blobs) {
    stream += fmt::format("M 100644 {} {}\n", blob, quoted_path(path));
  }
  git_({"fast-import", "--quiet", "--date-format=now"}, std::move(stream));
  git_({"push", "--quiet", "--no-verify", "--", url_, fmt::format("{}:{}", outgoing_ref, branch_)});
  remember(outgoing_ref);
}

blob_records records_by_blob(store const& records) {
  blob_records found;
  records.for_each_file([&](record_summary const& run) {
    // The index has read it, so it is within the limit of a record.
    auto const bytes = read_file(records.folder() / run.file, std::string::npos);
    found.emplace(git_blob_id(bytes), run)->second.metrics = std::vector<metric_summary>{};
  });
  return found;
}

void refuse_emptied_remote(blob_records const& here, mirror const& remote) {
  for (auto const& [path, file] : remote.files()) {
    if (here.contains(file.blob)) {
      return;
    }
  }
  for (auto const& [blob, run] : here) {
    if (run.eligible && remote.past_objects().contains(blob)) {
      throw remote_error{fmt::format(
          "the remote no longer holds any record that it shared with this store, such as {}. The "
          "baselines here stay. Restore the remote, or push them to a new one; if it was emptied "
          "on purpose, start a new store",
          run.file)};
    }
  }
}

std::string name_with_blob(std::string const& path, std::string const& blob) {
  return fmt::format("{}_{:.12}.json", path.substr(0, path.rfind('.')), blob);
}

}  // namespace perflane
