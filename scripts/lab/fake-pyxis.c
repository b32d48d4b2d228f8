// A SPANK plugin that accepts Pyxis's options and starts no image. A step that names an image runs
// the host's programs, but does see its --container-mounts and --container-workdir.
// The task finds each option it was given in SLURM_LAB_<OPTION>, and the log named in
// plugstack.conf gets "job.step option=value" from every node.
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <slurm/spank.h>

SPANK_PLUGIN(fake_pyxis, 1)

int enter_container_root(char *mounts); // container-root.c

enum { IMAGE, MOUNTS, WORKDIR };
static char *names[] = {
  [IMAGE] = "container-image=", [MOUNTS] = "container-mounts=", [WORKDIR] = "container-workdir=",
  "container-name=", "container-save=", "container-env=", "container-mount-home",
  "no-container-mount-home", "container-remap-root", "no-container-remap-root",
  "container-entrypoint", "no-container-entrypoint", "container-writable", "container-readonly" };
enum { COUNT = sizeof names / sizeof *names };
static struct spank_option options[COUNT];
static char *given[COUNT];

static int keep(int i, const char *arg, int remote) {
  given[i] = strdup(options[i].has_arg && arg ? arg : "1");
  return 0;
}

int slurm_spank_init(spank_t sp, int ac, char **av) {
  for (int i = 0; i < COUNT; i++) {
    options[i] = (struct spank_option){ strndup(names[i], strcspn(names[i], "=")), "VALUE",
      "accepted by the lab's stand-in for Pyxis", strchr(names[i], '=') != NULL, i, keep };
    spank_option_register(sp, &options[i]);
  }
  return 0;
}

int slurm_spank_init_post_opt(spank_t sp, int ac, char **av) {
  uint32_t job = 0, step = 0;
  if (!spank_remote(sp)) return 0;
  spank_get_item(sp, S_JOB_ID, &job);
  spank_get_item(sp, S_JOB_STEPID, &step);
  for (int i = 0; i < COUNT; i++) {
    char var[64];
    if (!given[i]) continue;
    snprintf(var, sizeof var, "SLURM_LAB_%s", options[i].name);
    for (char *c = var; *c; c++) *c = *c == '-' ? '_' : toupper(*c);
    spank_setenv(sp, var, given[i], 1);
    FILE *log = fopen(av[0], "a");
    if (!log) continue;
    fprintf(log, "%u.%d %s=%s\n", job, (int)step, options[i].name, given[i]);
    fclose(log);
  }
  return 0;
}

// Mounting needs root, but a failure here would not reach the step's log: the next hook reports it.
static int entered;
extern char container_error[];

int slurm_spank_task_init_privileged(spank_t sp, int ac, char **av) {
  if (given[IMAGE]) entered = enter_container_root(given[MOUNTS]) == 0;
  return 0;
}

int slurm_spank_task_init(spank_t sp, int ac, char **av) {
  if (!given[IMAGE]) return 0;
  if (!entered) {
    slurm_error("pyxis: container start failed with error code: 1");
    slurm_error("pyxis:     %s", container_error);
    slurm_error("pyxis: couldn't start container");
    return -1;
  }
  // As in a real container, the submitter's working directory is not the task's.
  const char *workdir = given[WORKDIR] ? given[WORKDIR] : "/";
  if (chdir(workdir) == 0) return 0;
  slurm_error("pyxis: couldn't chdir to %s: %m", workdir);
  return -1;
}
