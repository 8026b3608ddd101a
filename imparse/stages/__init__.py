"""One package for each stage. Each has one public function, in its module `stage`."""
