"""From samples to frames. Every transform is a frozen value whose `stage` takes audio in chunks."""
