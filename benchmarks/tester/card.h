/* What a kernel interface tells of the card behind it. */
#ifndef CARD_H
#define CARD_H

#include <stdbool.h>
#include <stdint.h>

/* `fd` is any socket in the interface's namespace. */
bool card_ask_ethtool(int fd, const char *device, void *question);

/* The frames that the card has dropped for want of room, or 0 if it does not tell. This may take milliseconds. */
uint64_t card_drops(int fd, const char *device);

#endif
