#include "card.h"

#include <inttypes.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

bool
card_ask_ethtool(int fd, const char *device, void *question)
{
	struct ifreq request = { .ifr_data = question };

	strncpy(request.ifr_name, device, IFNAMSIZ - 1);
	return ioctl(fd, SIOCETHTOOL, &request) == 0;
}

/* Unasked, Intel's drivers read the card's counters only every second or two. */
static void
refresh_counters(int fd, const char *device)
{
	struct ethtool_drvinfo about = { .cmd = ETHTOOL_GDRVINFO };

	if (!card_ask_ethtool(fd, device, &about))
		return;

	/* The kernel writes as many as there are by then, so leave room. */
	struct ethtool_stats *stats = calloc(1, sizeof(*stats) + 2 * sizeof(uint64_t) * about.n_stats);

	if (stats == NULL)
		return;
	stats->cmd = ETHTOOL_GSTATS;
	stats->n_stats = about.n_stats;
	(void)card_ask_ethtool(fd, device, stats);
	free(stats);
}

static uint64_t
read_counter(const char *device, const char *name)
{
	char path[128];
	uint64_t count = 0;

	snprintf(path, sizeof(path), "/sys/class/net/%s/statistics/%s", device, name);

	FILE *file = fopen(path, "r");

	if (file == NULL)
		return 0;
	if (fscanf(file, "%" SCNu64, &count) != 1)
		count = 0;
	fclose(file);
	return count;
}

/* Not rx_dropped: it also counts frames that no protocol wanted, and would excuse the device's loss. */
uint64_t
card_drops(int fd, const char *device)
{
	refresh_counters(fd, device);
	return read_counter(device, "rx_missed_errors") + read_counter(device, "rx_fifo_errors");
}
