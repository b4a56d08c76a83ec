from sayso.interfaces.cli import main

raise SystemExit(main())
