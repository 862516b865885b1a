"""Values as data: carrying them between processes, comparing them and showing them."""
