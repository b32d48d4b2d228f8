// Gives the calling process a private root: a tmpfs that holds a bind of everything in the host's
// root, plus the container's mounts. Mount points are made in tmpfs only, never on the host.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "/run/container" // made by init.sh, in the node's own /run
enum { MAX_MOUNTS = 128 };
struct bind { const char *source, *target; int fd, read_only; };

char container_error[2 * PATH_MAX];
static dev_t own_devices[MAX_MOUNTS + 1];
static int own_count;

static int fail(const char *what, const char *path) {
  snprintf(container_error, sizeof container_error, "%s %s: %s", what, path, strerror(errno));
  return -1;
}

static int is_own_tmpfs(const char *folder) {
  struct stat info;
  if (stat(folder, &info)) return 0;
  for (int i = 0; i < own_count; i++)
    if (own_devices[i] == info.st_dev) return 1;
  return 0;
}

static int make_entry(const char *path, mode_t mode) {
  return S_ISDIR(mode) ? mkdir(path, 0755) : mknod(path, S_IFREG | 0644, 0);
}

// Covers `target` with a tmpfs that shows the entries of `source`, so that new ones can be added.
static int mirror(const char *source, const char *target) {
  struct stat info;
  DIR *folder = opendir(source);
  if (!folder || fstat(dirfd(folder), &info) || mount("tmpfs", target, "tmpfs", 0, NULL))
    return fail("failed to cover", target);
  chmod(target, info.st_mode & 07777);
  mount(NULL, target, NULL, MS_UNBINDABLE, NULL); // or the bind of /run would contain ROOT itself
  if (stat(target, &info) == 0) own_devices[own_count++] = info.st_dev;

  for (struct dirent *entry; (entry = readdir(folder));) {
    char from[PATH_MAX], to[PATH_MAX], link[PATH_MAX] = "";
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    snprintf(from, sizeof from, "/proc/self/fd/%d/%s", dirfd(folder), entry->d_name);
    snprintf(to, sizeof to, "%s/%s", target, entry->d_name);
    // An entry that vanishes meanwhile, as in /tmp, is simply left out.
    if (lstat(from, &info)) continue;
    if (readlink(from, link, sizeof link - 1) > 0) symlink(link, to);
    else if (make_entry(to, info.st_mode) == 0) mount(from, to, NULL, MS_BIND | MS_REC, NULL);
  }
  return closedir(folder);
}

static int make_mount_point(const char *target, mode_t mode) {
  char path[PATH_MAX], parent[PATH_MAX] = "/";
  for (const char *end = target; *end;) {
    end = strchrnul(end + 1, '/');
    snprintf(path, sizeof path, "%.*s", (int)(end - target), target);
    if (access(path, F_OK)) {
      if (!is_own_tmpfs(parent) && mirror(parent, parent)) return -1;
      if (make_entry(path, *end ? S_IFDIR : mode)) return fail("failed to create", path);
    }
    strcpy(parent, path);
  }
  return 0;
}

static int add_mount(const struct bind *bind) {
  char source[32];
  struct stat info;
  snprintf(source, sizeof source, "/proc/self/fd/%d", bind->fd);
  if (fstat(bind->fd, &info)) return fail("failed to read", bind->source);
  if (make_mount_point(bind->target, info.st_mode)) return -1;
  if (mount(source, bind->target, NULL, MS_BIND | MS_REC, NULL) ||
      (bind->read_only && mount(NULL, bind->target, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL)))
    return fail("failed to mount at", bind->target);
  return 0;
}

// Reads SRC[:DST[:FLAGS]],... and opens each source while the host's root is still in view.
static int open_sources(char *mounts, struct bind *binds) {
  int count = 0;
  for (char *rest; (rest = strsep(&mounts, ","));) {
    const char *source = strsep(&rest, ":"), *target = rest ? strsep(&rest, ":") : source;
    errno = count == MAX_MOUNTS ? E2BIG : EINVAL;
    if (count == MAX_MOUNTS || !*source || *target != '/') return fail("invalid mount of", source);
    struct bind *bind = &binds[count++];
    *bind = (struct bind){ source, target, open(source, O_PATH | O_CLOEXEC), 0 };
    for (char *flag; (flag = strsep(&rest, "+"));) bind->read_only |= !strcmp(flag, "ro");
    if (bind->fd >= 0) continue;
    snprintf(container_error, sizeof container_error, "enroot-mount: failed to mount: %s at %s: %s",
      source, target, strerror(errno));
    return -1;
  }
  return count;
}

int enter_container_root(char *mounts) {
  struct bind binds[MAX_MOUNTS];
  if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
    return fail("failed to unshare", "/");
  int count = open_sources(mounts, binds);
  if (count < 0 || mirror("/", ROOT)) return -1;
  if (chroot(ROOT) || chdir("/")) return fail("failed to enter", ROOT);
  for (int i = 0; i < count; i++)
    if (add_mount(&binds[i])) return -1;
  return 0;
}
