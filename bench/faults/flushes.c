// Preloaded into heldout and all that it starts. Whenever one of them flushes a file or folder on the disk FAULT_DISK,
// this copies what the flush made safe into the folder FAULT_FLUSHED, under the inode's number: a file's bytes, or a
// folder's entries as lines of "inode name". It sits below Node, so that it sees SQLite's and DuckDB's flushes too.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void copy_entries(const char *path, FILE *copy) {
  DIR *folder = opendir(path);
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));) fprintf(copy, "%lu %s\n", entry->d_ino, entry->d_name);
  closedir(folder);
}

// Closing a descriptor drops the process's locks on its file, so one that can be read, as SQLite's can, is used as it is.
static void copy_bytes(int descriptor, const char *path, FILE *copy) {
  int readable = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY ? open(path, O_RDONLY) : descriptor;
  char block[1 << 14];
  for (ssize_t at = 0, count; (count = pread(readable, block, sizeof block, at)) > 0; at += count) {
    fwrite(block, 1, count, copy);
  }
  if (readable != descriptor) close(readable);
}

static void record(int descriptor) {
  const char *disk = getenv("FAULT_DISK"), *flushed = getenv("FAULT_FLUSHED");
  struct stat root, file;
  if (!disk || !flushed || stat(disk, &root) || fstat(descriptor, &file) || root.st_dev != file.st_dev) return;
  char source[64], partial[PATH_MAX], target[PATH_MAX];
  snprintf(source, sizeof source, "/proc/self/fd/%d", descriptor);
  snprintf(partial, sizeof partial, "%s/partial-%d", flushed, getpid());
  snprintf(target, sizeof target, "%s/%lu", flushed, file.st_ino);
  pthread_mutex_lock(&turn);
  FILE *copy = fopen(partial, "w");
  if (copy) {
    if (S_ISDIR(file.st_mode)) copy_entries(source, copy);
    else copy_bytes(descriptor, source, copy);
    if (fclose(copy) == 0) rename(partial, target);
  }
  pthread_mutex_unlock(&turn);
}

int fsync(int descriptor) {
  record(descriptor);
  return syscall(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) { return fsync(descriptor); }
