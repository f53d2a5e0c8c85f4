/* Sends signed frames through a device, times each one, and stops by itself. */
#include "result.h"
#include "slice.h"

enum { EXIT_BAD_INPUT = 2, EXIT_TESTBED = 3 };

int
main(int argc, char **argv)
{
	static struct config config;

	if (!config_parse(&config, argc, argv))
		return EXIT_BAD_INPUT;
	if (!config.spin)
		ask_for_short_slices();

	struct trial *trial = trial_open(&config);

	if (trial == NULL)
		return EXIT_TESTBED;

	bool ok = trial_run(trial) && result_save(trial, config.output) && trial->measured;

	trial_close(trial);
	return ok ? 0 : EXIT_TESTBED;
}
