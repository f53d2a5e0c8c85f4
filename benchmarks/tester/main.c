/* Sends signed frames through a device, times each one, and stops by itself. */
#include "slice.h"
#include "trial.h"

enum { EXIT_BAD_INPUT = 2, EXIT_TESTBED = 3 };

int
main(int argc, char **argv)
{
	static struct config config;

	if (!config_parse(&config, argc, argv))
		return EXIT_BAD_INPUT;
	if (config.backend->start != NULL && !config.backend->start(config.backend_argc, config.backend_argv))
		return EXIT_TESTBED;
	if (!config.spin)
		ask_for_short_slices();

	struct trial *trial = trial_open(&config);

	if (trial == NULL)
		return EXIT_TESTBED;

	bool ok = trial_run(trial);

	/* The result is written, and closing a port takes the kernel tens of milliseconds. */
	if (ok)
		watch_tell(trial, "ended");
	trial_close(trial);
	return ok ? 0 : EXIT_TESTBED;
}
