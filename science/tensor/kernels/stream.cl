// With STREAMS, a result goes to memory past the caches, so its lines need not be read first. Only the
// engine is sure to have that built-in.

#if STREAMS
#define PUT(place, value) __builtin_nontemporal_store(value, &(place))
#else
#define PUT(place, value) ((place) = (value))
#endif
