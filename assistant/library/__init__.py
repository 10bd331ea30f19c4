"""What comes in and goes out: imported history, documents and exports."""
