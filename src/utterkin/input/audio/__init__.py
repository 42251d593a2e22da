"""From any audio file or array to blocks of mono samples at 16 kHz."""
