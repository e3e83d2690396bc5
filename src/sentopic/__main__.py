from sentopic.cli import main

raise SystemExit(main())
