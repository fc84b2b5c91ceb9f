#include "workloads/storage/drive.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "helpers/scratch.hpp"

namespace perflane::bench::storage {
namespace {

/// A pretend /proc and /sys, with one NVMe drive whose second partition is the root.
class mounted_drive : public testing::Test {
 protected:
  mounted_drive() {
    add_device("nvme0n1", "259:0", {{"device/model", "SAMSUNG MZALC4T0HBL1  \n"}});
    add_device("nvme0n1/nvme0n1p2", "259:2", {{"partition", "2\n"}});
    mount("259:2", "/", "ext4");
  }

  void add_device(std::string const& path, std::string const& number,
                  std::map<std::string, std::string> files) const {
    files["size"] = "8000\n";
    for (auto const& [name, text] : files) {
      root.write(fmt::format("sys/devices/{}/{}", path, name), text);
    }
    link("sys/dev/block/" + number, path);
    link("sys/class/block/" + fs::path{path}.filename().string(), path);
  }

  void link(std::string const& name, std::string const& device) const {
    fs::create_directories((root.path() / name).parent_path());
    fs::create_directory_symlink(root.path() / "sys/devices" / device, root / name);
  }

  void mount(std::string const& number, std::string const& point, std::string const& type,
             std::string const& source = "none") {
    table += fmt::format("3 2 {} / {} rw shared:1 - {} {} rw\n", number, point, type, source);
    root.write("proc/self/mountinfo", table);
  }

  [[nodiscard]] drive under(fs::path const& folder) const {
    return drive_under(folder, root.path());
  }

  test::scratch_folder root;
  std::string table;
};

TEST_F(mounted_drive, a_partition_is_its_drive) {
  auto const found = under("/home/me");
  EXPECT_EQ(found.file_system, "ext4");
  EXPECT_EQ(found.model, "SAMSUNG MZALC4T0HBL1");
  EXPECT_EQ(found.bytes, 8000 * 512);
  EXPECT_EQ(found.in_memory, "");
}

TEST_F(mounted_drive, the_innermost_and_latest_mount_counts) {
  mount("0:40", "/my\\040data", "nfs4", "server:/data");
  EXPECT_EQ(under("/my data/x").file_system, "nfs4");
  EXPECT_EQ(under("/my data/x").model, "unknown");
  EXPECT_EQ(under("/my data2").file_system, "ext4");
  mount("0:41", "/my\\040data", "tmpfs");
  EXPECT_EQ(under("/my data").in_memory, "is on tmpfs");
}

TEST_F(mounted_drive, btrfs_is_found_by_its_source) {
  mount("0:33", "/pool", "btrfs", "/dev/nvme0n1p2");
  EXPECT_EQ(under("/pool").model, "SAMSUNG MZALC4T0HBL1");
}

TEST_F(mounted_drive, a_stack_names_its_layers_and_drives) {
  add_device("nvme1n1", "259:3", {{"device/model", "SAMSUNG MZALC4T0HBL1\n"}});
  add_device("md0", "9:0", {{"md/level", "raid0\n"}});
  add_device("dm-0", "252:0", {{"dm/uuid", "CRYPT-LUKS2-abc\n"}});
  link("sys/devices/md0/slaves/nvme0n1p2", "nvme0n1/nvme0n1p2");
  link("sys/devices/md0/slaves/nvme1n1", "nvme1n1");
  link("sys/devices/dm-0/slaves/md0", "md0");
  mount("252:0", "/raid", "xfs");
  EXPECT_EQ(under("/raid").model, "encrypted raid0 of 2 x SAMSUNG MZALC4T0HBL1");
  EXPECT_EQ(under("/raid").bytes, 2 * 8000 * 512);
}

TEST_F(mounted_drive, a_containers_overlay_is_traced_by_its_capacity) {
  table.clear();
  mount("0:50", "/", "overlay");
  mount("259:0", "/not/of/that/size", "ext4");
  EXPECT_EQ(under("/var/tmp").file_system, "overlay");
  root.write("etc/hosts", "");
  mount("259:2", "/etc/hosts", "xfs");
  EXPECT_EQ(under("/var/tmp").file_system, "overlay on xfs");
  EXPECT_EQ(under("/var/tmp").model, "SAMSUNG MZALC4T0HBL1");
}

TEST_F(mounted_drive, memory_that_looks_like_a_drive_is_told_apart) {
  add_device("zram0", "251:0", {});
  add_device("loop0", "7:0", {{"loop/dio", "0\n"}});
  add_device("loop1", "7:1", {{"loop/dio", "1\n"}});
  mount("251:0", "/zram", "ext4");
  mount("7:0", "/cached", "ext4");
  mount("7:1", "/direct", "ext4");
  mount("0:60", "/tank", "zfs", "tank");
  EXPECT_THAT(under("/zram").in_memory, testing::HasSubstr("RAM disk zram0"));
  EXPECT_THAT(under("/cached").in_memory, testing::HasSubstr("page cache"));
  EXPECT_EQ(under("/direct").in_memory, "");
  EXPECT_THAT(under("/tank").in_memory, testing::HasSubstr("ZFS"));
  root.write("sys/module/zfs/parameters/zfs_dio_enabled", "1\n");
  EXPECT_EQ(under("/tank").in_memory, "");
}

}  // namespace
}  // namespace perflane::bench::storage
