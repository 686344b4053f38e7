select: [sync-in-step]
