// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "../contracts/src/AnchorRegistry.sol";
import {Proofs} from "../contracts/src/Proofs.sol";
import {vm} from "../contracts/test/support/Vm.sol";

/// @notice Deploys the registry and `Proofs`, each at its one address, unless it is there already:
///     forge script script/Deploy.s.sol --rpc-url URL --account NAME --broadcast
contract Deploy {
    /// @dev The standard CREATE2 deployer. Its calldata is the salt, then the creation code.
    address private constant DEPLOYER = 0x4e59b44847b379578588920cA78FbF26c0B4956C;
    bytes32 private constant SALT = 0;

    /// @notice The source or the compiler's settings were changed, so verifiers would not trust the result.
    error NotTheReleasedCode(address built, address released);
    /// @notice The standard CREATE2 deployer has to be put on this chain first.
    error NoCreate2Deployer(address deployer);
    /// @notice The deployer did not create the contract.
    error DeploymentFailed();

    function run() external returns (address registry, address proofs) {
        registry = _deploy(type(AnchorRegistry).creationCode, "prover/registry.json");
        proofs = _deploy(type(Proofs).creationCode, "prover/proofs.json");
    }

    /// @dev Forge sends nothing unless the whole script succeeds, so a refusal of either contract stops both.
    /// @param identityFile Holds the address that `code` must get.
    function _deploy(bytes memory code, string memory identityFile) private returns (address built) {
        built = vm.computeCreate2Address(SALT, keccak256(code), DEPLOYER);
        // forge-lint: disable-next-line(unsafe-cheatcode)
        address released = vm.parseJsonAddress(vm.readFile(identityFile), ".address");
        if (built != released) revert NotTheReleasedCode(built, released);
        if (built.code.length != 0) return built;
        if (DEPLOYER.code.length == 0) revert NoCreate2Deployer(DEPLOYER);

        vm.broadcast();
        (bool created,) = DEPLOYER.call(bytes.concat(SALT, code));
        if (!created) revert DeploymentFailed();
    }
}
